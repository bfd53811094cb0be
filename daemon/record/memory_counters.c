#include "daemon/record/memory_counters.h"

#include "daemon/alloc/sampling.h"
#include "daemon/collect/memory/allocations.h"
#include "daemon/collect/memory/residents.h"
#include "libsample/store/memory_events.h"

#include <unistd.h>

/* Faults for each sample. They are primes, so as not to keep step with a program's loops. */
enum {
	DAEMON_PERIOD = 251,
	COPYING_PERIOD = 61,
	RECORD_PERIOD = 31,
};

void memory_watch_word(struct perf_event_attr *attr, WatchedWord word)
{
	attr->bp_addr += word * sizeof(uint64_t);
	attr->sample_period = 1;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = MARK_REGISTERS;
}

void memory_sample_faults(struct perf_event_attr *attr, const Settings *settings,
			  bool with_page_sizes)
{
	bool copies = attr->sample_type & PERF_SAMPLE_STACK_USER;
	attr->sample_period = settings->user == FOR_DAEMON ? DAEMON_PERIOD
			      : copies			   ? COPYING_PERIOD
							   : RECORD_PERIOD;
	if (settings->period && !settings_sample_events(settings))
		attr->sample_period = settings->period;
	attr->sample_type |= PERF_SAMPLE_ADDR | (with_page_sizes ? PERF_SAMPLE_DATA_PAGE_SIZE : 0);
	attr->exclude_callchain_kernel = true;
}

/* All but the first are shown only on request. */
static void add_infos(GArray *infos, CounterInfo info, const char *const *names, size_t count)
{
	info.unit = BYTES_UNIT;
	for (size_t i = 0; i < count; i++, info.flags |= COUNTS_ON_REQUEST) {
		info.name = names[i];
		g_array_append_val(infos, info);
	}
}

void memory_add_alloc_infos(GArray *infos)
{
	static const char *const names[ALLOC_COUNTER_COUNT] = { [ALLOC_MADE] = ALLOC_EVENT,
								[ALLOC_FREED] = FREED_EVENT,
								[ALLOC_EXITED] = EXITED_EVENT,
								[ALLOC_PEAK] = PEAK_EVENT };
	/* It sees every allocation, so it is marked as leaving out neither user nor kernel mode. */
	CounterInfo info = { .pmu = "breakpoint",
			     .type = PERF_TYPE_BREAKPOINT,
			     .period = SAMPLING_WINDOW,
			     .flags = COUNTS_USER | COUNTS_KERNEL };
	add_infos(infos, info, names, G_N_ELEMENTS(names));
}

void memory_add_growth_infos(GArray *infos, const struct perf_event_attr *attr, CounterFlags flags)
{
	static const char *const names[1 + RESIDENT_COUNTER_COUNT] = {
		GROWTH_EVENT, [1 + RESIDENT_ROSE] = ROSE_EVENT, [1 + RESIDENT_FELL] = FELL_EVENT,
		[1 + RESIDENT_EXITED] = LAST_RESIDENT_EVENT
	};
	CounterInfo info = { .pmu = "software",
			     .type = attr->type,
			     .config = attr->config,
			     .period = attr->sample_period * (uint64_t)getpagesize(),
			     .flags = flags };
	add_infos(infos, info, names, G_N_ELEMENTS(names));
}
