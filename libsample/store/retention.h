/*
 * Keeps a session within its Retention: it thins the past where summaries allow that, and else
 * removes the oldest files. Hold the session's `disk_mutex` to reserve, or to forget the usage.
 */
#pragma once

#include "libsample/store/session.h"

enum {
	/* Retention removes whole files, so each is a small part of what is kept. */
	FILES_PER_RETENTION = 8
};

Retention retention_of(Session *session);
/* The time before which files are too old. */
int64_t retention_cutoff(Retention bounds);

/* Removes what is too old, and makes room for `size` more bytes. False if they cannot fit. */
bool retention_reserve(Session *session, uint64_t size);
/*
 * After a failed call: if errno says that the disk is full, gives up some of the past, so that the
 * call is worth trying again. Sessions without bounds lose no file. Keeps errno.
 */
bool retention_free_disk(Session *session);
/* Call it when files have changed in ways that retention_reserve() was not told of. */
void retention_forget_usage(Session *session);
