/* A sample file that is being written. Readers see it only once it has its first chunks. */
#pragma once

#include "libsample/store/session.h"

typedef struct SessionFile SessionFile;

SessionFile *session_file_create(Session *session, uint32_t run, uint32_t sequence,
				 const void *bytes, size_t size, GError **error);
void session_file_close(SessionFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SessionFile, session_file_close)

/* On failure the file keeps the size it had. */
bool session_file_append(SessionFile *file, const void *bytes, size_t size, GError **error);
/* Makes its content and its name survive a power cut. */
bool session_file_sync(SessionFile *file, GError **error);
uint64_t session_file_size(const SessionFile *file);

GBytes *session_file_read(const SessionFile *file, GError **error);
/* Replaces the file's content, all at once or not at all. */
bool session_file_replace(SessionFile *file, GBytes *content, bool sync, GError **error);

/*
 * Adds a summary and syncs it; on failure it adds nothing. A full disk is an error, and no other
 * file is removed for it. It may be called while a writer works on another thread.
 */
bool session_file_store(Session *session, const char *name, GBytes *summary, int64_t changed,
			GError **error);
