/* Keeps a session within its Retention by removing its oldest files. `spared` is never removed. */
#pragma once

#include "libsample/store/session.h"

Retention retention_of(Session *session);

/* Removes what is too old, and makes room for `size` more bytes. False if they cannot fit. */
bool retention_reserve(Session *session, uint64_t size, const char *spared);
/*
 * After a failed call: if errno says that the disk is full, removes the oldest file, so that the
 * call is worth trying again. Sessions without bounds lose no file. Keeps errno.
 */
bool retention_make_room(Session *session, const char *spared);
/* Files have changed in ways that retention_reserve() was not told. */
void retention_forget_usage(Session *session);
