/* Counters and sets on this thread, against the real kernel. They need no privilege. */
#include "daemon/event_text.h"
#include "tests/unit.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define MUST(call) ck_assert_msg(call, "%s", error.message)

/* What counts the writes to `target`, and can sample each one. */
static struct perf_event_attr watching(volatile long *target, uint64_t flags, uint64_t period)
{
	g_autofree char *text = g_strdup_printf("mem:%p/8:w:u", (void *)target);
	g_autoptr(TallyEvent) event = tally_event_parse(text, NULL, NULL);
	struct perf_event_attr attr;
	tally_event_attr(event, flags, &attr, sizeof attr);
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
			   PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	return attr;
}

static void write_times(volatile long *target, int times)
{
	for (int i = 0; i < times; i++)
		*target = i;
}

static TallyCounter *open_on_self(struct perf_event_attr attr)
{
	TallyCounterOptions options = { .size = sizeof options, .thread = gettid() };
	TallyError error;
	TallyCounter *counter = tally_counter_open(&attr, &options, &error);
	MUST(counter);
	return counter;
}

static TallyCounterSet *open_set(struct perf_event_attr attr, pid_t thread, TallyError *error)
{
	TallyCounterSetOptions options = { sizeof options, .threads = &thread, .thread_count = 1 };
	return tally_counter_set_open(&attr, &options, error);
}

static TallyReading reading_of(const TallyCounter *counter)
{
	TallyReading reading;
	ck_assert(tally_counter_read(counter, &reading, NULL));
	return reading;
}

static int stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	ck_assert_int_eq(sched_setaffinity(0, sizeof only, &only), 0);
	return cpu;
}

TEST(counter_counts_only_while_it_is_enabled)
{
	volatile long target;
	g_autoptr(TallyCounter) counter = open_on_self(watching(&target, TALLY_DISABLED, 0));
	write_times(&target, 5);
	ck_assert(tally_counter_enable(counter, NULL));
	write_times(&target, 70);
	ck_assert(tally_counter_disable(counter, NULL));
	write_times(&target, 5);
	TallyReading reading = reading_of(counter);
	ck_assert_uint_eq(reading.value, 70);
	ck_assert_uint_eq(reading.id, tally_counter_id(counter));
	ck_assert(reading.enabled > 0 && reading.running == reading.enabled);
	ck_assert(tally_counter_reset(counter, NULL));
	ck_assert_uint_eq(reading_of(counter).value, 0);
}
END_TEST

TEST(refresh_allows_that_many_samples)
{
	volatile long target;
	g_autoptr(TallyCounter) counter = open_on_self(watching(&target, TALLY_DISABLED, 1));
	g_autoptr(TallyRing) ring = tally_ring_open(counter, 1, NULL);
	ck_assert(tally_counter_refresh(counter, 3, NULL));
	write_times(&target, 50);
	int samples = 0;
	for (TallySample sample = { .size = sizeof sample }; tally_ring_next_sample(ring, &sample);)
		samples++;
	ck_assert_int_eq(samples, 3);
}
END_TEST

TEST(samples_stay_whole_where_the_ring_wraps)
{
	volatile long target;
	g_autoptr(TallyCounter) counter = open_on_self(watching(&target, 0, 1));
	g_autoptr(TallyRing) ring = tally_ring_open(counter, 1, NULL);
	size_t samples = 0, rounds = tally_ring_size(ring) / 48;
	for (size_t round = 0; round < rounds; round++) {
		write_times(&target, 7);
		TallySample sample = { .size = sizeof sample };
		for (; tally_ring_next_sample(ring, &sample); samples++)
			ck_assert(sample.address == (uintptr_t)&target && sample.period == 1 &&
				  sample.tid == (uint32_t)gettid() &&
				  sample.id == tally_counter_id(counter));
	}
	ck_assert_uint_eq(samples, 7 * rounds);
}
END_TEST

TEST(samples_that_find_the_ring_full_are_counted)
{
	volatile long target;
	g_autoptr(TallyCounter) counter = open_on_self(watching(&target, 0, 1));
	g_autoptr(TallyRing) ring = tally_ring_open(counter, 1, NULL);
	write_times(&target, 2000);
	uint64_t kept = tally_ring_unread(ring) / 48;
	bool kernel_counts_losses = tally_counter_attr(counter)->read_format & 1 << 4;
	ck_assert_uint_eq(reading_of(counter).lost, kernel_counts_losses ? 2000 - kept : 0);
}
END_TEST

TEST(scaling_survives_extremes)
{
	static const struct {
		TallyReading before, after;
		bool known;
		uint64_t value;
	} cases[] = {
		{ { 10, 100, 100, 0, 0 }, { 40, 400, 200, 0, 0 }, true, 90 },
		{ { 0 },
		  { UINT64_MAX / 4, UINT64_MAX - 1, UINT64_MAX / 2, 0, 0 },
		  true,
		  UINT64_MAX / 4 * 2 },
		{ { 0 }, { UINT64_MAX / 2, 1000, 1, 0, 0 }, true, UINT64_MAX },
		{ { 5, 10, 10, 0, 0 }, { 5, 20, 10, 0, 0 }, false, 0 },
		{ { 5, 10, 10, 0, 0 }, { 5, 10, 10, 0, 0 }, true, 0 },
		{ { 50, 10, 10, 0, 0 }, { 3, 20, 20, 0, 0 }, true, 3 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		uint64_t value = 1;
		ck_assert(tally_reading_scaled(&cases[i].before, &cases[i].after, &value) ==
			  cases[i].known);
		ck_assert_uint_eq(value, cases[i].value);
	}
}
END_TEST

TEST(set_counts_and_samples_on_the_cpu_where_it_happened)
{
	volatile long first, second;
	int cpu = stay_on_this_cpu();
	TallyError error;
	g_autoptr(TallyCounterSet) owner =
		open_set(watching(&first, TALLY_DISABLED, 1), gettid(), &error);
	MUST(owner);
	g_autoptr(TallyCounterSet) guest = open_set(watching(&second, 0, 1), gettid(), &error);
	MUST(tally_counter_set_open_rings(owner, 8192, &error));
	MUST(tally_counter_set_share_rings(guest, owner, &error));
	MUST(tally_counter_set_enable(owner, &error));
	write_times(&first, 20);
	write_times(&second, 3);

	const TallyCpus *cpus = tally_counter_set_cpus(owner);
	for (int each = -1; (each = tally_cpus_next(cpus, each)) >= 0;) {
		TallyReading reading;
		MUST(tally_counter_set_read_cpu(owner, each, &reading, &error));
		ck_assert_uint_eq(reading.value, each == cpu ? 20 : 0);
		int samples = 0;
		TallySample sample = { .size = sizeof sample };
		for (; tally_ring_next_sample(tally_counter_set_ring(owner, each), &sample);
		     samples++)
			ck_assert_int_eq(sample.cpu, cpu);
		ck_assert_int_eq(samples, each == cpu ? 23 : 0);
	}
	TallyReading sum;
	MUST(tally_counter_set_read(owner, &sum, &error));
	ck_assert_uint_eq(sum.value, 20);
	MUST(tally_counter_set_reset(owner, &error) && tally_counter_set_read(owner, &sum, &error));
	ck_assert_uint_eq(sum.value, 0);
}
END_TEST

TEST(set_is_refreshed_and_disabled_on_every_cpu)
{
	volatile long target;
	stay_on_this_cpu();
	TallyError error;
	TallyReading sum;
	g_autoptr(TallyCounterSet) set =
		open_set(watching(&target, TALLY_DISABLED, 1), gettid(), &error);
	MUST(set && tally_counter_set_open_rings(set, 8192, &error));
	MUST(tally_counter_set_enable(set, &error));
	write_times(&target, 5);
	MUST(tally_counter_set_disable(set, &error));
	write_times(&target, 20);
	MUST(tally_counter_set_refresh(set, 3, &error));
	write_times(&target, 20);
	MUST(tally_counter_set_read(set, &sum, &error));
	ck_assert_uint_eq(sum.value, 5 + 3);
}
END_TEST

TEST(options_without_a_size_or_from_the_future_are_refused)
{
	volatile long target;
	struct perf_event_attr attr = watching(&target, 0, 0);
	struct {
		TallyCounterOptions known;
		uint64_t later;
	} options = { .known.thread = gettid() };
	ck_assert_ptr_null(tally_counter_open(&attr, &options.known, NULL));
	options.known.size = sizeof options;
	g_autoptr(TallyCounter) counter = tally_counter_open(&attr, &options.known, NULL);
	ck_assert_ptr_nonnull(counter);
	options.later = 1;
	ck_assert_ptr_null(tally_counter_open(&attr, &options.known, NULL));
}
END_TEST

TEST(rings_outlive_their_threads_and_take_new_ones)
{
	volatile long target;
	int cpu = stay_on_this_cpu();
	pid_t child = fork();
	if (child == 0)
		_exit(pause());
	TallyError error;
	g_autoptr(TallyCounterSet) set = open_set(watching(&target, 0, 1), child, &error);
	bool opened = set && tally_counter_set_open_rings(set, 4096, &error);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	MUST(opened);
	TallyRing *ring = tally_counter_set_ring(set, cpu);
	ck_assert_int_eq(poll(&(struct pollfd){ tally_ring_fd(ring), POLLIN, 0 }, 1, 0), 0);

	MUST(tally_counter_set_add_thread(set, gettid(), &error));
	MUST(tally_counter_set_add_thread(set, gettid(), &error));
	write_times(&target, 4);
	ck_assert_uint_eq(tally_ring_unread(ring), 4 * 48);
	ck_assert(!open_set(watching(&target, 0, 0), child, &error));
	ck_assert_int_eq(error.kind, TALLY_ERROR_NO_TARGET);
}
END_TEST

TEST(failure_halfway_leaves_nothing_open)
{
	int lowest_free = dup(0);
	close(lowest_free);
	struct rlimit before;
	getrlimit(RLIMIT_NOFILE, &before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ lowest_free + 1, before.rlim_max });
	volatile long target;
	struct perf_event_attr attr = watching(&target, 0, 0);
	TallyCounterSetOptions options = { sizeof options, (pid_t[]){ gettid(), gettid() }, 2,
					   .any_cpu = true };
	TallyError error;
	TallyCounterSet *set = tally_counter_set_open(&attr, &options, &error);
	int next = dup(0);
	setrlimit(RLIMIT_NOFILE, &before);
	ck_assert_ptr_null(set);
	ck_assert_int_eq(error.kind, TALLY_ERROR_DESCRIPTORS);
	ck_assert_int_eq(next, lowest_free);
}
END_TEST

TEST(sample_shorter_than_its_layout_is_refused)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_CALLCHAIN |
						       PERF_SAMPLE_STACK_USER |
						       PERF_SAMPLE_CGROUP };
	struct {
		struct perf_event_header header;
		uint64_t fields[8];
	} record = { { PERF_RECORD_SAMPLE, 0, sizeof record }, { 2, 11, 12, 16, 21, 22, 8, 77 } };
	TallySample sample = { .size = sizeof sample };
	ck_assert(tally_sample_decode(&attr, &record.header, &sample));
	ck_assert(sample.callchain[1] == 12 && sample.stack_size == 8 && sample.cgroup == 77);
	for (record.header.size = 0; record.header.size < sizeof record; record.header.size++)
		ck_assert(!tally_sample_decode(&attr, &record.header, &sample));
	record.fields[0] = UINT64_MAX / 8 + 3;
	ck_assert(!tally_sample_decode(&attr, &record.header, &sample));
}
END_TEST
