#include "daemon/collect/sample_stacks.h"

/* A callchain is parts that each start with a marker. */
static void split_chain(const TallySample *sample, RawSample *raw)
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
}

void sample_stacks_find(const TallySample *sample, const struct perf_event_attr *attr,
			uint16_t architecture, KernelStacks *in_kernel, RawSample *raw)
{
	unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	LiveProcess *process = raw->task->process;
	raw->progress = USER_WHOLE;
	raw->user->depth = 0;
	if (sample->callchain)
		split_chain(sample, raw);
	if (mode == PERF_RECORD_MISC_KERNEL && raw->kernel_depth == 0) {
		raw->kernel = &sample->ip;
		raw->kernel_depth = 1;
	}

	if (mode == PERF_RECORD_MISC_USER)
		process->in_exec = false;
	/* On the way into a program and out of it, a thread has no user stack. */
	if (process->in_exec || (raw->task->exit_time && mode != PERF_RECORD_MISC_USER))
		return;

	if (in_kernel && kernel_stacks_take(in_kernel, sample, raw))
		return;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER &&
	    walk_start(&raw->walk, raw->user, architecture, sample->registers_abi,
		       attr->sample_regs_user, sample->registers)) {
		raw->copy.bytes = sample->stack;
		raw->copy.size = sample->stack_size;
		raw->progress = USER_WALKING;
	} else if (raw->copy.chain_length) {
		raw->progress = USER_CHAINED;
	} else if (mode == PERF_RECORD_MISC_USER) {
		raw->user->frames[raw->user->depth++] = (UserFrame){ .address = sample->ip };
		if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
			raw->progress = USER_TRUNCATED;
	} else if (in_kernel) {
		raw->progress = USER_TRUNCATED; /* its record found the ring full */
	}
}
