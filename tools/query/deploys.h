/* Finds when a service stopped running one build of a program, and began to run another. */
#pragma once

#include "tools/query/store.h"

typedef struct {
	char *service; /* NULL when samples have no cgroup */
	char *program; /* the name of its file */
	char *old_build, *new_build;
	TimeRange before, after; /* when the old build and the new one were seen to run */
} Deploy;

/*
 * Returns an array of Deploy, which owns their strings. Of `query`, only the selection and accuracy
 * count.
 */
GArray *deploys_find(QueryStore *store, const Query *query, const ProgressCallback *on_progress,
		     GError **error);
