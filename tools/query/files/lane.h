/* The share of a pass that one thread reads: consecutive files, into a profile of its own. */
#pragma once

#include "tools/query/files/pass.h"
#include "tools/query/files/runs.h"

#include <stdatomic.h>

/* What the lanes of one pass know of each other. */
typedef struct {
	atomic_bool stop;
	atomic_size_t bytes_read;    /* of files */
	atomic_size_t profiles_size; /* in memory */
} LaneCounts;

/* A file to read, and what it said besides its rows. */
typedef struct {
	size_t part; /* of the plan */
	uint32_t run;
	RunNotes *notes; /* NULL unless it could be loaded */
	char *damage;
	uint64_t truncated; /* selected samples */
} LaneFile;

typedef struct {
	const Pass *pass;
	LaneCounts *counts;
	LaneFile *files;
	size_t file_count;
	bool reads_ahead; /* on another thread */
	Profile *profile;
	size_t profile_size; /* as it is counted in `counts` */
	Spread spread;
	GError *error;
} Lane;

/* Returns early once `stop` is set, and sets that when it fails. */
void lane_read(Lane *lane);
