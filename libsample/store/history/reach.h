/* How far back each level of detail of a session reaches, and how far it will. */
#pragma once

#include "libsample/store/header.h"
#include "libsample/store/session.h"

typedef struct {
	unsigned level; /* 0 for sample files */
	/*
	 * From this time on, this level or a finer one is held. 0 if no period depends on this
	 * level.
	 */
	int64_t since;
	double kept;   /* the share of the samples whose stacks it keeps */
	uint64_t step; /* of its exact totals by time, in ns; 0 until it has a file */
	uint64_t size; /* of its files */
	/* How far back it will reach, in ns, at today's rates. 0 without bounds or enough data. */
	uint64_t projected;
} LevelReach;

typedef struct {
	uint64_t size; /* of all files */
	size_t file_count;
	TimeRange span; /* { 0, 0 } when nothing has a time */
	/* The finest first. Only those that reach further than the one before, now or in time. */
	LevelReach levels[SUMMARY_MAX_LEVEL + 1];
	size_t level_count;
} Reach;

/* For any reader of the directory: it takes no lock, and opens few files. */
bool reach_of(const char *directory, Retention bounds, Reach *reach, GError **error);
