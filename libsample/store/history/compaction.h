/*
 * Makes the summaries that a session lacks: one for every few sample files of a run, one for every
 * few of those, and so on. It only ever adds whole summaries, so it may be killed at any point.
 */
#pragma once

#include "libsample/store/session.h"

#include <stdatomic.h>

enum {
	PIECES_PER_SUMMARY = 4
};

typedef struct {
	Retention bounds; /* small bounds make for smaller and shorter summaries */
	/* A writer is still adding to the last run, and does the thinning and expiring. */
	bool live;
	const atomic_bool *stop; /* may be NULL */
	/* The set of names of summaries that could not be made, so that none is tried twice. */
	GHashTable *refused;
	void (*progress)(uint64_t done, uint64_t total, void *data); /* these may be NULL */
	void (*warn)(const char *message, void *data);
	void *data;
} CompactionOptions;

/* A file that cannot be read gets a warning, and is passed over. */
bool compaction_run(Session *session, const CompactionOptions *options, GError **error);
/* Sets the error for a --max-size that is below what is `needed`. Always false. */
bool compaction_fail_to_fit(const Session *session, uint64_t needed, GError **error);
