/* Takes records from many queues, each in order of time, and gives them in one order. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

/* Every counter samples these, so that any record's time and counter lie at a fixed place. */
#define MERGED_SAMPLE_FIELDS                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

typedef struct Merge Merge;

typedef struct {
	/* The oldest record, or NULL. It stays valid until it is consumed. */
	const struct perf_event_header *(*peek)(void *queue);
	void (*consume)(void *queue);
} QueueKind;

/*
 * `tag` was given to merge_add() with the record's queue. `id` is the id of the record's counter.
 */
typedef void MergeSink(void *context, const void *tag, uint64_t id,
		       const struct perf_event_header *record);

Merge *merge_new(const QueueKind *kind);
void merge_free(Merge *merge);

void merge_add(Merge *merge, void *queue, const void *tag);

/*
 * Gives the sink all records older than `time`, which the caller reads from the clock first. A
 * record is complete before any record that it causes is begun, so no cause comes after its effect.
 */
void merge_drain(Merge *merge, uint64_t time, MergeSink *sink, void *context);
