/* The machine that a perf.data was recorded on, as far as this one can stand in for it. */
#pragma once

#include "daemon/collect/machine.h"
#include "tools/formats/import/perf_kernel.h"

typedef struct {
	Replay replay; /* for the collector */
	PerfKernel *kernel;
	Import *import;
	const PerfHeader *header;
	int64_t written;
	GHashTable *missing; /* the paths of binaries */
} PerfReplay;

/* `written` is when the recording ended, in epoch seconds. */
PerfReplay *perf_replay_new(Import *import, const PerfHeader *header, int64_t written);
void perf_replay_free(PerfReplay *perf);

/* Tells the import what got no names. */
void perf_replay_add_notes(const PerfReplay *perf);
