/* A directory of sample files, held by its one writer. No link inside it is ever followed. */
#pragma once

#include "libsample/store/places.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Session Session;

typedef enum {
	SESSION_PRIVATE, /* for its owner alone, who under sudo is the invoking user */
	SESSION_STAGED,	 /* the same, but new files stay unseen until session_commit() */
	SESSION_SHARED,	 /* DAEMON_GROUP may read it too */
	/* The directory must exist. New files get the owner, group and mode of the newest one. */
	SESSION_EXISTING,
} SessionKind;

/* Creates the directory if need be, and locks it: STORE_ERROR_BUSY when it has a writer. */
Session *session_open(const char *directory, SessionKind kind, GError **error);
/* Removes staged files, and the directory if session_open() made it and it is still empty. */
void session_close(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_close)

/* Whether its path still names the directory, and that still has its lock. From any thread. */
bool session_is_in_place(const Session *session);

/* Moves the sample files, if any, to PREVIOUS_DIRECTORY, in place of those there. */
bool session_retire(Session *session, GError **error);
/*
 * Makes the staged files visible to readers. To replace the session's content, call
 * session_retire() just before.
 */
bool session_commit(Session *session, GError **error);

/* Bounds on what is kept; 0 for none. Writers thin or remove the oldest files to keep them. */
typedef struct {
	uint64_t max_size;
	uint64_t max_age; /* ns */
} Retention;

/* May be called while a writer works on another thread. */
void session_set_retention(Session *session, Retention retention);

/*
 * For readers, who take no lock: the paths of a directory's sample files, oldest first. Retention
 * may remove one before it is opened, which then fails with G_FILE_ERROR_NOENT.
 */
GStrv session_list(const char *directory, GError **error);
/*
 * The same with the summaries, so some samples are listed twice. It is for moving or removing the
 * files.
 */
GStrv session_list_with_summaries(const char *directory, GError **error);
