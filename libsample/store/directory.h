/* The inside of a Session, for the files that implement it: its directory and the names in it. */
#pragma once

#include "libsample/store/pieces.h"
#include "libsample/store/session.h"

#include <sys/types.h>

#define LOCK_NAME "lock"
/* A file that is not whole yet, or not committed. Readers pass over it. */
#define HIDDEN_SUFFIX ".tally.new"

struct Session {
	char *path;
	SessionKind kind;
	int fd;
	int lock_fd;
	bool made_directory;
	uid_t owner; /* for what is made in it; -1 leaves these alone */
	gid_t group;
	mode_t mode; /* of its files, once they have that owner and group; 0 leaves it alone */

	GMutex mutex; /* guards the next three fields */
	Retention retention;
	uint64_t files_ended;
	GCond file_ended;

	/* Held from making room for a write until it is done. It guards all below. */
	GRecMutex disk_mutex;
	char *newest_name; /* of the writer's file, which retention spares */
	/* As of the last look at the directory, and all that was written since. */
	bool usage_known;
	uint64_t used;
	int64_t oldest_change;
};

/* The names of the files with HIDDEN_SUFFIX. On failure it returns NULL and sets errno. */
GPtrArray *directory_hidden_names(const Session *session);
/* Whether the directory holds only files that belong in a session. */
bool directory_is_all_ours(const Session *session);
/* A name such as "000001-000002" with the suffix, to be freed. */
char *directory_file_name(uint32_t run, uint32_t sequence, const char *suffix);
/* Finds the number for a new run: one more than any in the directory. */
bool directory_next_run(const Session *session, uint32_t *run, GError **error);

/* Gives a new file or directory the session's owner and group. */
void directory_hand_over(const Session *session, int fd);
/* The same for a sample file, which the group of a shared session may then read. */
void directory_share_file(const Session *session, int fd);
/* Wakes whoever waits for `file_ended`. */
void directory_tell_file_ended(Session *session);
/* As store_fail(), for a name in the directory. */
bool directory_fail(const Session *session, GError **error, const char *action, const char *name);
