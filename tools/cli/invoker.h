/* The user who ran sudo, for work that is done on their behalf and must not have root's rights. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int group_count;
	char *name, *home; /* NULL for a uid without an account */
} Invoker;

/* Sets `*invoker` to NULL unless we are root through another user's sudo. */
bool invoker_find(Invoker **invoker, GError **error);
void invoker_free(Invoker *invoker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invoker, invoker_free)

/*
 * Takes on the invoker's ids permanently, so call it in a child, between fork and exec. NULL
 * changes nothing.
 */
bool invoker_become(const Invoker *invoker);
