/* A `tally record` that runs beside top, into a directory that is removed afterwards. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
	RECORDING_KEPT_MINUTES = 10
};

typedef struct OwnRecording OwnRecording;

/* `options` are record's own, and end in NULL. */
OwnRecording *own_recording_start(const char *const *options, GError **error);
void own_recording_end(OwnRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnRecording, own_recording_end)

const char *own_recording_directory(const OwnRecording *recording);

/* False once the recording has ended. If it failed, `error` holds what record printed. */
bool own_recording_is_running(OwnRecording *recording, GError **error);
