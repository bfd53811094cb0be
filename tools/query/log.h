/* What happened in a range of time: the entries that the daemon stored, and deploys. */
#pragma once

#include "tools/query/crash_stack.h"
#include "tools/query/deploys.h"

typedef struct {
	LogEntry entry; /* for a deploy, only its kind and time, and the program as its comm */
	char *service, *other_service; /* of its two parties; NULL when unknown */
	const Deploy *deploy;	       /* NULL for other kinds */
	CrashStack *stack;	       /* NULL until log_line_find_stack() */
} LogLine;

typedef struct {
	GArray *lines;	  /* of LogLine, oldest first */
	GPtrArray *notes; /* sentences on what it lacks, and on files that are damaged */
	TimeRange range;  /* the part of the range asked for that the source holds */
	GArray *deploys;
} Log;

/* A selection by anything but cgroups, hosts, pids and comms leaves only deploys, and a note. */
Log *log_read(QueryStore *store, const Query *query, const ProgressCallback *on_progress,
	      GError **error);
void log_free(Log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Log, log_free)

/* Sets the line's `stack` if it is a crash, and otherwise does nothing. */
bool log_line_find_stack(QueryStore *store, const Query *query, LogLine *line,
			 const ProgressCallback *on_progress, GError **error);
/*
 * Finds the stacks of the latest crashes, and adds a note if there are too many to find them all.
 */
bool log_find_stacks(QueryStore *store, const Query *query, Log *log,
		     const ProgressCallback *on_progress, GError **error);
