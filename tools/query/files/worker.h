/* The share of a pass that one thread reads: consecutive files, into a profile of its own. */
#pragma once

#include "tools/query/files/pass.h"
#include "tools/query/files/runs.h"

#include <stdatomic.h>

/* What the workers of one pass know of each other. */
typedef struct {
	atomic_bool stop;
	atomic_size_t bytes_read;    /* of files */
	atomic_size_t profiles_size; /* in memory */
} SharedCounts;

/* A file to read, and what it said besides its rows. */
typedef struct {
	size_t part; /* of the plan */
	uint32_t run;
	RunFacts *facts; /* NULL unless it could be loaded */
	char *damage;
	uint64_t truncated; /* selected samples */
} PassFile;

typedef struct {
	const Pass *pass;
	SharedCounts *counts;
	PassFile *files;
	size_t file_count;
	bool reads_ahead; /* on another thread */
	Profile *profile;
	size_t profile_size; /* as it is counted in `counts` */
	Uncertainty uncertainty;
	GError *error;
} Worker;

/* Returns early once `counts->stop` is set. On failure it sets that, and `error`. */
void worker_read(Worker *worker);
