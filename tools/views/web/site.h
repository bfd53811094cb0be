/* What one `tally view` serves. It does not change once it is open, but for whose turn it is. */
#pragma once

#include "tools/cli/command.h"
#include "tools/select/options.h"
#include "tools/views/annotate/sources.h"
#include "tools/views/web/turns.h"

typedef struct {
	QueryStore *store;
	QueryStore *baseline; /* of two sessions, the first; else NULL */
	const SourcePaths *sources;
	Selection opening; /* of the command line, with its times settled; its lists are borrowed */

	/* Lists as in flags.h: where the samples are, and which of them the command line chose. */
	GPtrArray *place, *selection;
	/* For the commands that the page shows, with a space before each word. */
	char *place_text, *sessions_text, *sources_text;

	Turns queries, commands;
} Site;

/*
 * `row` is the options' own, and `sessions` is empty or BEFORE and AFTER. The options and the paths
 * must outlive the site. Fails if there is nothing to read.
 */
Site *site_open(const Command *command, SelectOptions *options, struct poptOption row,
		char *const *sessions, const SourcePaths *sources, GError **error);
void site_close(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_close)

/* A profile of all that is held, with only its events, totals and times. */
Profile *site_survey(const Site *site, const Watcher *watcher, GError **error);
