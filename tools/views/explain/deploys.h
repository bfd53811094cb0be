/* Finds when a service stopped running one build of a program, and began to run another. */
#pragma once

#include "tools/views/explain/inquiry.h"

typedef struct {
	char *service; /* NULL when samples have no cgroup */
	char *program; /* the name of its file */
	char *old_build, *new_build;
	TimeRange before, after; /* when each was seen to run */
} Deploy;

/* Of Deploy, and it frees their strings. NULL on failure. */
GArray *deploys_find(const Inquiry *inquiry, GError **error);
