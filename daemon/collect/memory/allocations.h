/* Follows the marks of the preloaded library: what each process allocates, frees and holds. */
#pragma once

#include "daemon/collect/memory/kept_sample.h"
#include "libevents/sample.h"

typedef struct Allocations Allocations;

/* The counters of --alloc, which lie in this order in the header. */
typedef enum {
	ALLOC_MADE,
	ALLOC_FREED,
	ALLOC_EXITED, /* still held when its process ended or ran another program */
	ALLOC_PEAK,
	ALLOC_COUNTER_COUNT
} AllocCounter;

Allocations *allocations_new(WriterQueue *writer_queue, uint32_t first_counter);
void allocations_free(Allocations *allocations);

/* True if the sample is an allocation. Then `raw` has its weight and sink, and must be resolved. */
bool allocations_take_stack(Allocations *allocations, const TallySample *sample, RawSample *raw);
/* Takes a mark that has no stack: a free, an unmapping or the start of a program. */
void allocations_take_mark(Allocations *allocations, const TallySample *sample);
/* Call it after allocations_end_process() for the program that the exec replaces. */
void allocations_exec(Allocations *allocations, const CommRecord *record);
/* `time` is 0 if the process's end was not seen, and it was only dropped from the tables. */
void allocations_end_process(Allocations *allocations, const LiveProcess *process, uint64_t time);
/* Frees may be missing until `time`, so nothing from before then counts as held. */
void allocations_doubt(Allocations *allocations, uint64_t time);
/* Writes what was held at the peak. Nothing may follow. */
void allocations_finish(Allocations *allocations);

typedef struct {
	uint64_t made, peak;
	uint64_t unfreed; /* held now, or by a process when it ended */
} AllocTotals;

AllocTotals allocations_totals(const Allocations *allocations);
/* Adds sentences from g_malloc() on what was not seen. */
void allocations_describe(const Allocations *allocations, GPtrArray *notes);
