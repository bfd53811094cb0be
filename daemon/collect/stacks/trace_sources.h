/* Where the traces of runtimes' frames come from: the BPF program, or else the pinned readers. */
#pragma once

#include "daemon/collect/processes/task.h"
#include "daemon/runtimes/function_cache.h"
#include "daemon/runtimes/pinned_readers.h"
#include "daemon/unwind/kernel_unwinder.h"

typedef struct TraceSources TraceSources;

/* At most one of `unwinder` and `readers` is not NULL, and it must outlive the result. */
TraceSources *trace_sources_new(const char *procfs, KernelUnwinder *unwinder,
				PinnedReaders *readers, size_t cache_bytes);
void trace_sources_free(TraceSources *sources);

/* The functions that the traces refer to. */
FunctionCache *trace_sources_functions(const TraceSources *sources);
TraceKeys trace_sources_keys(const TraceSources *sources);

/* Has the samples of a process traced, or no longer if `target` is NULL. */
void trace_sources_update(TraceSources *sources, const LiveProcess *process,
			  const RuntimeTarget *target);

/* Takes a record of the BPF program's. False if it is not a trace. */
bool trace_sources_note(TraceSources *sources, const TallySample *output);
/* The trace of a sample, or NULL. Ask for every sample, in order. */
GBytes *trace_sources_take(TraceSources *sources, const TallySample *sample);
