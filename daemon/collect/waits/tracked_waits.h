/* Turns the wait tracker's reports into samples. */
#pragma once

#include "daemon/collect/waits/wait_sources.h"
#include "daemon/collect/waits/wait_tracker.h"

typedef struct TrackedWaits TrackedWaits;

typedef struct {
	const WaitTracker *tracker;
	bool knows_all_processes; /* the records of mappings are those of the whole machine */
	bool keeps_cpus;
} TrackedWaitsOptions;

TrackedWaits *tracked_waits_new(const WaitSources *sources, const TrackedWaitsOptions *options);
/* After loader_stop(). */
void tracked_waits_free(TrackedWaits *waits);

/* Copies the start of a record's raw data to `report`. False if it is no report. */
bool wait_report_decode(const void *data, size_t size, StackReport *report);
/* Whether the unwinder's last record was of the thread that wrote this one. */
bool wait_report_has_user_stack(const StackReport *report);

/* `raw` has the user stack if wait_report_has_user_stack(), and is otherwise NULL. */
void tracked_waits_take(TrackedWaits *waits, const StackReport *stacked, uint32_t cpu,
			RawSample *raw);

/* Takes part of a sweep. All that the rings held when it was read must have been taken. */
void tracked_waits_take_swept(TrackedWaits *waits, const void *reports, size_t size);
/* Forgets the threads of which nothing has been heard since before the sweep began, at `start`. */
void tracked_waits_end_sweep(TrackedWaits *waits, uint64_t start);

/* Call it after loaders have run. */
void tracked_waits_advance(TrackedWaits *waits);
/* Whether waits that a sweep found are held up for their stacks. */
bool tracked_waits_are_busy(const TrackedWaits *waits);
/* Charges the waits that are still held up, with whatever stack is known. */
void tracked_waits_finish(TrackedWaits *waits);
