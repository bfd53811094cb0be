/*
 * The unwinder once more for each runtime, with that runtime's walk. A walk takes longer to load
 * than all the rest, and needs the kernel's types, which are megabytes to read. So these are an
 * object of their own, and one is loaded only when its runtime is met.
 */
#include "daemon/unwind/unwinder.bpf.c"

#define PROGRAM_WITH_WALK(id, name)                        \
	SEC("perf_event") int tally_##name(void *context)  \
	{                                                  \
		return report_sample(context, 1U << (id)); \
	}
FOR_EACH_RUNTIME(PROGRAM_WITH_WALK)
