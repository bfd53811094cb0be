/* The part of the BPF program that traces a runtime's frames, in processes that have one. */
#pragma once

#include "daemon/runtimes/kernel_targets.h"
#include "daemon/runtimes/walks.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

typedef struct {
	uint64_t traces_lost;
	RuntimeWalks walks;
} TraceWorkspace;

/* Indexed by CPU, since a TraceWorkspace is too large for a per-CPU array. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(TraceWorkspace));
} tally_traces SEC(".maps");

/* The loader finds where the running kernel has these members. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct___tally {
	struct {
#ifdef TARGET_x86
		unsigned long fsbase;
#else
		struct {
			unsigned long tp_value;
		} uw;
#endif
	} thread;
};
#pragma clang attribute pop

TRACER_INLINE uint64_t current_thread_pointer(void)
{
	const struct task_struct___tally *task = (const void *)bpf_get_current_task_btf();
#ifdef TARGET_x86
	return task->thread.fsbase;
#else
	return task->thread.uw.tp_value;
#endif
}

TRACER_INLINE bool tracer_read(Tracer *tracer, void *buffer, uint64_t size, uint64_t address)
{
	(void)tracer;
	return bpf_probe_read_user(buffer, size, (const void *)address) == 0;
}

TRACER_INLINE void tracer_repeat(uint32_t limit, long (*step)(uint64_t index, TracerLoop *loop),
				 TracerLoop *loop)
{
	bpf_loop(limit, step, loop, 0);
}

TRACER_INLINE TraceWorkspace *trace_workspace(void)
{
	uint32_t cpu = bpf_get_smp_processor_id();
	return bpf_map_lookup_elem(&tally_traces, &cpu);
}

/* The runtime that the arena has for this process, or RUNTIME_COUNT. It may be out of date. */
TRACER_INLINE uint32_t trace_runtime(const Arena *arena)
{
	uint64_t position = arena_find(arena, key_of_target(bpf_get_current_pid_tgid() >> 32));
	return position ? ((const RuntimeTarget *)arena_at(arena, position))->runtime
			: RUNTIME_COUNT;
}

/*
 * Copies this process's target out of the arena, and readies the tracer. Gives its runtime, or
 * RUNTIME_COUNT unless that is in the set `included`. Call it before the functions below.
 */
TRACER_INLINE uint64_t trace_prepare(const Arena *arena, const TraceKeys *keys, uint32_t included)
{
	if (!included)
		return RUNTIME_COUNT;
	uint64_t ids = bpf_get_current_pid_tgid();
	uint64_t position = arena_find(arena, key_of_target(ids >> 32));
	TraceWorkspace *work = position ? trace_workspace() : 0;
	if (!work)
		return RUNTIME_COUNT;
	bpf_probe_read_kernel(&work->walks.target, sizeof(RuntimeTarget),
			      arena_at(arena, position));
	if (!arena_is_live(arena, position) || work->walks.target.runtime >= RUNTIME_COUNT ||
	    !(included >> work->walks.target.runtime & 1))
		return RUNTIME_COUNT;

	Tracer *tracer = &work->walks.tracer;
	tracer->thread_pointer = current_thread_pointer();
	tracer->tid = (uint32_t)ids;
	tracer->seed = tracer_mix(keys->secret, (uint32_t)bpf_get_current_uid_gid());
	tracer->epoch = keys->epoch + work->traces_lost;
	return work->walks.target.runtime;
}

/* Walks the runtime's frames, from these registers. */
TRACER_INLINE void trace_walk(const Registers *registers, uint32_t included)
{
	TraceWorkspace *work = trace_workspace();
	if (!work)
		return;
	bpf_probe_read_kernel(&work->walks.tracer.registers, sizeof *registers, registers);
	runtime_walks_trace(&work->walks, included);
}

/* The stretch from the last trace_walk() that starts at `sp`, or NULL. */
TRACER_INLINE const Stretch *trace_find_stretch(uint64_t sp)
{
	TraceWorkspace *work = trace_workspace();
	for (int i = 0; work && i < TRACE_MAX_STRETCHES; i++) {
		const Tracer *tracer = &work->walks.tracer;
		if (i >= tracer->header.stretch_count)
			break;
		if (stretch_starts_at(&tracer->stretches[i], sp))
			return &tracer->stretches[i];
	}
	return 0;
}

/* Writes the trace from the last trace_walk() to `output`, a perf event array. */
TRACER_INLINE void trace_report(void *context, void *output)
{
	TraceWorkspace *work = trace_workspace();
	if (!work)
		return;
	Tracer *tracer = &work->walks.tracer;
	if (bpf_perf_event_output(context, output, BPF_F_CURRENT_CPU, &tracer->header,
				  tracer_end(tracer)))
		work->traces_lost++;
}
