/* What one `tally view` serves. Once it is open, only its semaphores change. */
#pragma once

#include "tools/cli/command.h"
#include "tools/select/options.h"
#include "tools/views/annotate/sources.h"
#include "tools/views/web/semaphore.h"

typedef struct {
	QueryStore *store;
	QueryStore *baseline; /* of two sessions, the first; else NULL */
	const SourcePaths *sources;
	/* The command line's selection, with its times settled. Its lists are borrowed. */
	Selection initial;

	/* Lists as in flags.h: where the samples are, and which of them the command line chose. */
	GPtrArray *place, *selection;
	/* For the commands that the page shows, with a space before each word. */
	char *place_text, *sessions_text, *sources_text;

	Semaphore queries, commands;
} Site;

/*
 * `row` is select_options_row() of `options`, and `sessions` is empty or BEFORE and AFTER.
 * `options` and `sources` must outlive the site. Fails if there is nothing to read.
 */
Site *site_open(const Command *command, SelectOptions *options, struct poptOption row,
		char *const *sessions, const SourcePaths *sources, GError **error);
void site_close(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_close)

/* A profile of all that is held, with only its events, totals and times. */
Profile *site_survey(const Site *site, const ProgressCallback *on_progress, GError **error);
