/*
 * The thread and stack of one sample, kept for rows that come later, as when an allocation is
 * freed. Rows that come before the stack has been unwound wait for it.
 */
#pragma once

#include "daemon/collect/stacks/resolver.h"
#include "daemon/collect/writer_queue.h"

typedef struct KeptSample KeptSample;

/* A mark's stack is kept without the frames of the preloaded library. */
KeptSample *kept_sample_new(WriterQueue *writer_queue, bool is_mark);
KeptSample *kept_sample_ref(KeptSample *kept);
void kept_sample_unref(KeptSample *kept);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptSample, kept_sample_unref)

/* The sink through which the resolver delivers the stack. Use it exactly once. */
SampleSink kept_sample_sink(KeptSample *kept);

typedef struct {
	uint64_t time;
	uint32_t counter;
	uint64_t count, weight;
} KeptRow;

/*
 * A row is never dropped, even when the queue is full, since a missing free would read as a leak.
 */
void kept_sample_add_row(KeptSample *kept, KeptRow row);
