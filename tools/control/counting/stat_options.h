/* What `tally stat` was asked to count, and how to show it. */
#pragma once

#include "daemon/event_text.h"
#include "tools/cli/command.h"
#include "tools/cli/format.h"
#include "tools/control/counting/counts.h"

#include <stdio.h>

typedef enum {
	SPLIT_NONE,
	SPLIT_BY_CPU,
	SPLIT_BY_THREAD,
} Split;

typedef struct StatOptions {
	TallyEventList *events;
	bool default_events; /* no -e was given, so events that this machine lacks are left out */

	/*
	 * The command is counted, unless one of the targets below is set. Then it only decides how
	 * long to count.
	 */
	GStrv program;
	GArray *pids, *tids; /* of pid_t */
	char *cgroup;	     /* its directory */
	bool all;
	TallyCpus cpus; /* empty for all */

	Split split;
	uint64_t interval, duration; /* ns, or 0 */
	unsigned runs;
	Format format;
	char *output;
	/* Lays out FORMAT_TEXT; NULL for stat_text_print(). */
	void (*print_text)(FILE *out, const struct StatOptions *options, const Counts *counts,
			   uint64_t time);
} StatOptions;

bool stat_options_parse(StatOptions *options, const Command *command, int argc, const char **argv,
			GError **error);
void stat_options_clear(StatOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StatOptions, stat_options_clear)

static inline bool stat_counts_whole_cpus(const StatOptions *options)
{
	return options->all || options->cgroup;
}

static inline bool stat_counts_program(const StatOptions *options)
{
	return !stat_counts_whole_cpus(options) && !options->pids->len && !options->tids->len;
}
