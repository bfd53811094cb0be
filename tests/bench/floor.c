/*
 * The least that a sampling profiler can cost: it samples a command at 999 Hz with a 32 KiB stack
 * copy, and throws the records away.
 *
 * Usage: floor CMD...
 */
#include "daemon/collect/merge.h"
#include "daemon/event_text.h"
#include "daemon/unwind/kernel_layout.h"
#include "daemon/unwind/walk.h"

#include <poll.h>
#include <stdio.h>

enum {
	RING_BYTES = 512 << 10
};

static TallyCounterSet *open_counters(pid_t pid, TallyError *error)
{
	g_autoptr(TallyEvent) event = tally_event_parse("cpu-clock", NULL, error);
	struct perf_event_attr attr;
	tally_event_attr(event,
			 TALLY_DISABLED | TALLY_INHERIT | TALLY_ENABLE_ON_EXEC | TALLY_MMAP |
				 TALLY_MMAP2 | TALLY_COMM | TALLY_TASK,
			 &attr, sizeof attr);
	attr.freq = 1;
	attr.sample_freq = 999;
	attr.sample_type = MERGED_SAMPLE_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			   PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = walk_register_mask(HOST_MACHINE);
	attr.sample_stack_user = 32 << 10;
	TallyCounterSetOptions options = { .size = sizeof options,
					   .threads = &pid,
					   .thread_count = 1 };
	g_autoptr(TallyCounterSet) set = tally_counter_set_open(&attr, &options, error);
	return set && tally_counter_set_open_rings(set, RING_BYTES, error) ? g_steal_pointer(&set)
									   : NULL;
}

static void discard_until_exit(const TallyCounterSet *set, int pidfd)
{
	const TallyCpus *cpus = tally_counter_set_cpus(set);
	g_autofree struct pollfd *polls = g_new(struct pollfd, tally_cpus_count(cpus) + 1);
	size_t count = 0;
	polls[count++] = (struct pollfd){ pidfd, POLLIN, 0 };
	for (int cpu = -1; (cpu = tally_cpus_next(cpus, cpu)) >= 0;)
		polls[count++] = (struct pollfd){ tally_ring_fd(tally_counter_set_ring(set, cpu)),
						  POLLIN, 0 };
	while (poll(polls, count, -1) > 0 && !polls[0].revents)
		for (int cpu = -1; (cpu = tally_cpus_next(cpus, cpu)) >= 0;)
			for (TallyRing *ring = tally_counter_set_ring(set, cpu);
			     tally_ring_peek(ring);)
				tally_ring_consume(ring);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
	TallyError error;
	TallyLaunchOptions options = { .size = sizeof options, .argv = argv + 1 };
	g_autoptr(TallyLaunch) launch = tally_launch_new(&options, &error);
	g_autoptr(TallyCounterSet) set = NULL;
	if (!launch || !tally_launch_hold(launch, &error) ||
	    !(set = open_counters(tally_launch_pid(launch), &error)) ||
	    !tally_launch_release(launch, &error)) {
		fprintf(stderr, "floor: %s\n", error.message);
		return 1;
	}
	discard_until_exit(set, tally_launch_fd(launch));
	return tally_launch_wait(launch, NULL);
}
