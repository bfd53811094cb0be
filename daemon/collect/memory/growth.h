/* Turns sampled page faults into first touches of anonymous memory, at the size of their pages. */
#pragma once

#include "daemon/collect/memory/kept_sample.h"
#include "daemon/collect/memory/residents.h"
#include "libevents/sample.h"

typedef struct Growth Growth;

/* The counters of residents.h follow `counter` in the header. `machine` must outlive it. */
Growth *growth_new(const Machine *machine, Loader *loader, WriterQueue *writer_queue,
		   uint32_t counter);
/* After loader_stop(). */
void growth_free(Growth *growth);

Residents *growth_residents(const Growth *growth);

void growth_map(Growth *growth, const MapRecord *record);
void growth_fork(Growth *growth, const TaskRecord *record);
/* Call it after growth_end_process() for the program that the exec replaces. */
void growth_exec(Growth *growth, uint32_t pid);
void growth_end_process(Growth *growth, uint32_t pid, uint64_t time);
/* After records of mappings were lost. */
void growth_forget_mappings(Growth *growth);

/*
 * `raw` comes with a weight in faults. True if it is to be resolved: then its weight is in bytes,
 * and its sink may have changed.
 */
bool growth_take_fault(Growth *growth, const TallySample *sample, RawSample *raw);
