/* The live view: it reads the last few seconds of a growing session, over and over. */
#pragma once

#include "tools/profile/selection.h"
#include "tools/views/top/own_recording.h"
#include "tools/views/top/screen.h"

typedef struct {
	const char *directory;
	OwnRecording *recording; /* that writes it; NULL when a daemon or someone else does */
	const char *target;	 /* for people: what is being sampled */
	Selection *selection;	 /* top sets its range */
	const SourcePaths *paths;
	int64_t window, interval; /* in ns */
} TopOptions;

/* Returns when the reader quits. */
bool top_run(Screen *screen, const TopOptions *options, GError **error);
