/* What this user can profile on this machine, and for the rest, why not and what to do. */
#pragma once

#include "libevents/error.h"

#include <glib.h>

typedef struct {
	const char *name; /* for programs */
	const char *description;
	bool (*works)(TallyError *error);
} Ability;

/* The first is what `tally record -- CMD` needs. The one after the last has no name. */
extern const Ability abilities[];

/* A word for programs, such as "paranoid" or "seccomp". */
const char *obstacle_name(TallyErrorKind kind);
