/* Why sample files could not be used. Failed system calls are told as G_FILE_ERROR. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STORE_ERROR store_error_quark()
GQuark store_error_quark(void);

typedef enum {
	STORE_ERROR_FOREIGN,  /* not a sample file */
	STORE_ERROR_VERSION,  /* written by a newer tally */
	STORE_ERROR_DAMAGED,  /* nothing of the file can be read */
	STORE_ERROR_BUSY,     /* the directory has another writer */
	STORE_ERROR_SPELLING, /* text that is no time, duration or size */
	STORE_ERROR_NO_DAEMON,
	STORE_ERROR_TOO_VARIED, /* more threads or functions than one summary holds */
} StoreError;

/* Sets a G_FILE_ERROR from errno, which it keeps: "cannot ACTION PATH: cause". Always false. */
bool store_fail(GError **error, const char *action, const char *path);
/* The same for a session or a file in one: where permission was denied, it adds the fix. */
bool store_fail_to_read(GError **error, const char *action, const char *path);
