/* What this user can profile on this machine, and for the rest, why not and what to do. */
#pragma once

#include "libevents/error.h"

#include <glib.h>

typedef struct {
	const char *name; /* its name in JSON */
	const char *description;
	bool (*works)(TallyError *error);
} Ability;

/* The first ability is the one that `tally record -- CMD` needs. A NULL name ends the array. */
extern const Ability abilities[];

/* The word that JSON has for a kind of error, such as "paranoid" or "seccomp". */
const char *obstacle_name(TallyErrorKind kind);
