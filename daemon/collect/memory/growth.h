/* Turns sampled page faults into first touches of anonymous memory, at the size of their pages. */
#pragma once

#include "daemon/collect/memory/kept_sample.h"
#include "daemon/collect/memory/residents.h"
#include "libevents/sample.h"

typedef struct Growth Growth;

/* Those of the residents follow `counter` in the header. `machine` must outlive it. */
Growth *growth_new(const Machine *machine, Loader *loader, Outlet *outlet, uint32_t counter);
/* After loader_stop(). */
void growth_free(Growth *growth);

Residents *growth_residents(const Growth *growth);

void growth_map(Growth *growth, const MapRecord *record);
void growth_fork(Growth *growth, const TaskRecord *record);
/* After the process before it has ended. */
void growth_exec(Growth *growth, uint32_t pid);
void growth_end_process(Growth *growth, uint32_t pid, uint64_t time);
/* After records of mappings were lost. */
void growth_forget_mappings(Growth *growth);

/* `raw` comes with a weight in faults. True if it is to be resolved, with its new weight and sink.
 */
bool growth_take_fault(Growth *growth, const TallySample *sample, RawSample *raw);
