/* The options that choose a session and some of its samples: SELECT in the manual. */
#pragma once

#include "tools/debuginfo/debug_info.h"

#include <glib.h>
#include <popt.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A sample must pass every field, and one member of each list. A NULL list passes everything.
 * Fields may be set by hand instead of by options; the selection frees them.
 */
typedef struct {
	char *directory; /* or an archive; NULL for the default */
	int daemon;
	int64_t since, until; /* [since, until) in ns since the epoch; INT64_MIN and INT64_MAX */
	GStrv events;	      /* "wall" is CPU time and blocked time as one event */
	GArray *pids, *tids, *cpus; /* of uint32_t */
	GStrv comms;		    /* globs */
	/* Globs, for a whole path or its last part. Images are those of the leaf. */
	GStrv processes, excluded_processes;
	GStrv images, excluded_images;
	GStrv cgroups;	     /* with their descendants */
	GStrv focus, ignore; /* for symbol_matches(), on any function of the stack */
	int no_inline;
	DebugOptions debug;

	struct SelectionOptions *options;
} Selection;

/* Selects everything. */
Selection *selection_new(void);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* A row for a command's popt table: all of SELECT, with --symbol-path and its like. */
struct poptOption selection_options(Selection *selection);
/* The same without the session and debug info, for samples that come from elsewhere. */
struct poptOption selection_filter_options(Selection *selection);

/* Call after command_parse(). Fails with a usage error. */
bool selection_parse(Selection *selection, GError **error);

/* Whether it asks for a range of time, or for only some threads or code. */
bool selection_has_range(const Selection *selection);
bool selection_has_filter(const Selection *selection);
