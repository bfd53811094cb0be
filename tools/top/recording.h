/* A `tally record` that runs beside top, into a directory that is removed afterwards. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
	RECORDING_KEPT_MINUTES = 10
};

typedef struct Recording Recording;

/* `options` are record's own, and end in NULL. */
Recording *recording_start(const char *const *options, GError **error);
void recording_end(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_end)

const char *recording_directory(const Recording *recording);

/* False once it has ended, with what record said as the error if it failed. */
bool recording_is_running(Recording *recording, GError **error);
