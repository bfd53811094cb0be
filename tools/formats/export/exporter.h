/* The formats of `tally export`: a new one is a row in exporter.c and a file. */
#pragma once

#include "tools/cli/command.h"
#include "tools/profile/profile.h"

#include <stdio.h>

typedef struct {
	const char *name;
	const char *summary;
	Detail detail;	/* what it needs of the profile */
	bool binary;	/* never written to a terminal */
	bool one_event; /* it writes event 0 alone */
	/* The profile has at least one event, and perhaps no rows. The caller checks `out`. */
	bool (*write)(Profile *profile, FILE *out, GError **error);
} Exporter;

/*
 * Finds a format by its name, in any letter case. Fails with a usage error that lists the formats.
 */
const Exporter *exporter_find(const char *name, GError **error);

/* A line for each format, for --help. */
char *exporter_list(void);

/*
 * Writes to `path`, or to stdout for NULL or "-", and says so if events are left out. A failure
 * leaves a file that was at `path` as it was.
 */
bool exporter_run(const Command *command, const Exporter *exporter, Profile *profile,
		  const char *path, GError **error);
