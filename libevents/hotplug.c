#include "libevents/hotplug.h"

#include "libevents/counter.h"
#include "libevents/internal/failure.h"

#include <stdlib.h>

/* A sentinel is an idle counter on a CPU. Its clock stops for good when the CPU goes offline. */
struct TallyHotplug {
	TallyCounter *sentinels[TALLY_MAX_CPUS];
};

static bool is_alive(const TallyCounter *sentinel)
{
	TallyReading first, second;
	return sentinel && tally_counter_read(sentinel, &first, NULL) &&
	       tally_counter_read(sentinel, &second, NULL) && second.enabled > first.enabled;
}

bool tally_hotplug_check(TallyHotplug *hotplug, TallyCpus *arrived, TallyError *error)
{
	const struct perf_event_attr attr = { .size = sizeof attr,
					      .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY,
					      .exclude_kernel = 1 };
	*arrived = (TallyCpus){ 0 };
	TallyCpus online;
	if (!tally_cpus_online(&online, error))
		return false;
	for (int cpu = -1; (cpu = tally_cpus_next(&online, cpu)) >= 0;) {
		if (is_alive(hotplug->sentinels[cpu]))
			continue;
		tally_counter_close(hotplug->sentinels[cpu]);
		TallyCounterOptions options = { .size = sizeof options,
						.on_cpu = true,
						.cpu = cpu };
		TallyError cause;
		hotplug->sentinels[cpu] = tally_counter_open(&attr, &options, &cause);
		if (hotplug->sentinels[cpu])
			tally_cpus_add(arrived, cpu);
		else if (cause.kind != TALLY_ERROR_CPU_OFFLINE)
			return fail_with(error, &cause);
	}
	return true;
}

TallyHotplug *tally_hotplug_open(TallyError *error)
{
	TallyHotplug *hotplug = calloc(1, sizeof *hotplug);
	TallyCpus present;
	if (!hotplug)
		fail_memory(error);
	else if (tally_hotplug_check(hotplug, &present, error))
		return hotplug;
	tally_hotplug_close(hotplug);
	return NULL;
}

void tally_hotplug_close(TallyHotplug *hotplug)
{
	for (int cpu = 0; hotplug && cpu < TALLY_MAX_CPUS; cpu++)
		tally_counter_close(hotplug->sentinels[cpu]);
	free(hotplug);
}
