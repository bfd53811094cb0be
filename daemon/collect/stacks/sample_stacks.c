#include "daemon/collect/stacks/sample_stacks.h"

/* A callchain is parts that each start with a marker. */
static void split_chain(const TallySample *sample, const struct perf_event_attr *attr,
			RawSample *raw)
{
	const uint64_t *end = sample->callchain + sample->callchain_length;
	for (const uint64_t *at = sample->callchain; at < end;) {
		uint64_t context = *at++;
		const uint64_t *start = at;
		while (at < end && *at < (uint64_t)PERF_CONTEXT_MAX)
			at++;
		if (context == (uint64_t)PERF_CONTEXT_KERNEL) {
			raw->kernel = start;
			raw->kernel_depth = at - start;
		} else if (context == (uint64_t)PERF_CONTEXT_USER) {
			raw->copy.chain = start;
			raw->copy.chain_length = at - start;
		}
	}
	raw->copy.chain_is_full = raw->kernel_depth + raw->copy.chain_length ==
				  (size_t)(attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH);
}

static void take_copy(const TallySample *sample, RawSample *raw)
{
	raw->copy.bytes = sample->stack;
	raw->copy.size = sample->stack_size;
	/* In the record, the word before the copy is the size that was reserved for it. */
	if (sample->stack_size && sample->stack_size < ((const uint64_t *)sample->stack)[-1])
		raw->copy.end = CUT_STACK_UNREADABLE;
	/* Only x86 has precise samples with registers. */
	raw->walk.is_late = sample->misc & PERF_RECORD_MISC_EXACT_IP &&
			    raw->walk.machine == MACHINE_X86_64 &&
			    raw->walk.registers.pc == sample->ip;
	raw->progress = USER_WALKING;
}

/* Where the kernel gives user frames, it gives at least the leaf while there is any memory. */
static bool lacks_user_memory(const TallySample *sample, const struct perf_event_attr *attr,
			      const RawSample *raw)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
	       sample->callchain && !attr->exclude_callchain_user && !raw->copy.chain_length &&
	       !raw->copy.chain_is_full && !sample->stack_size;
}

static void cut_for(RawSample *raw, CutReason reason)
{
	raw->progress = USER_TRUNCATED;
	raw->sample.cut = reason;
}

void sample_stacks_find(const TallySample *sample, const struct perf_event_attr *attr,
			uint16_t architecture, BpfStacks *in_kernel, RawSample *raw)
{
	unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	LiveProcess *process = raw->task->process;
	raw->progress = USER_WHOLE;
	raw->user->depth = 0;
	if (sample->callchain)
		split_chain(sample, attr, raw);
	if (mode == PERF_RECORD_MISC_KERNEL && raw->kernel_depth == 0) {
		raw->kernel = &sample->ip;
		raw->kernel_depth = 1;
	}

	if (mode == PERF_RECORD_MISC_USER)
		process->in_exec = false;
	/* On the way into a program and out of it, a thread has no user stack. */
	if (process->in_exec || (raw->task->exit_time && mode != PERF_RECORD_MISC_USER))
		return;

	if (lacks_user_memory(sample, attr, raw))
		return;

	if (in_kernel && bpf_stacks_take(in_kernel, sample, raw))
		return;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER &&
	    walk_start(&raw->walk, raw->user, architecture, sample->registers_abi,
		       attr->sample_regs_user, sample->registers)) {
		take_copy(sample, raw);
	} else if (raw->copy.chain_length) {
		raw->progress = USER_CHAINED;
		raw->walk.cut = raw->copy.chain_is_full ? CUT_CHAIN_LIMIT : CUT_CHAIN_ENDED;
	} else if (mode == PERF_RECORD_MISC_USER) {
		raw->user->frames[raw->user->depth++] = (UserFrame){ .address = sample->ip };
		if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
			cut_for(raw, in_kernel ? CUT_RING_FULL : CUT_UNKNOWN);
	} else if (in_kernel) {
		cut_for(raw, CUT_RING_FULL);
	}
}
