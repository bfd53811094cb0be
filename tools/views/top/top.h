/* The live view: it reads the last few seconds of a growing session, over and over. */
#pragma once

#include "tools/select/options.h"
#include "tools/views/top/own_recording.h"
#include "tools/views/top/screen.h"

typedef struct {
	QueryStore *store;
	OwnRecording *recording; /* that writes to the store; NULL if someone else does */
	const char *target;	 /* for people: what is being sampled */
	SelectOptions *select;	 /* top sets the range */
	const SourcePaths *paths;
	int64_t window, interval; /* in ns */
} TopOptions;

/* Returns when the reader quits. */
bool top_run(Screen *screen, const TopOptions *options, GError **error);
