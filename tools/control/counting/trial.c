#include "tools/control/counting/trial.h"

#include <unistd.h>

bool trial_run(Trial trial, TallyError *error)
{
	g_autoptr(TallyEvent) event = tally_event_parse(trial.event, NULL, error);
	if (!event)
		return false;
	struct perf_event_attr attr;
	tally_event_attr(event, TALLY_DISABLED, &attr, sizeof attr);
	if (trial.ring_bytes) {
		attr.sample_period = 1000 * 1000;
		attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	}
	pid_t self = getpid();
	const TallyCounterSetOptions target = { .size = sizeof target,
						.threads = &self,
						.thread_count = !trial.whole_cpus,
						.any_cpu = !trial.whole_cpus && !trial.ring_bytes,
						.event = event };
	g_autoptr(TallyCounterSet) set = tally_counter_set_open(&attr, &target, error);
	return set &&
	       (!trial.ring_bytes || tally_counter_set_open_rings(set, trial.ring_bytes, error));
}
