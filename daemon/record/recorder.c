#include "daemon/record/recorder.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/memory/allocations.h"
#include "daemon/record/host.h"
#include "daemon/record/scope_tracker.h"
#include "libevents/target.h"

#include <poll.h>
#include <stdlib.h>

#define TICK SECOND
/* A new mapping wakes us, to open its file while it is there. Those that follow wait this long. */
#define SIDE_BAND_REST (10 * MILLISECOND)
/* The ring of stacks at context switches wakes nobody, so it is read this often. */
#define OFF_CPU_DRAIN_INTERVAL (50 * MILLISECOND)
/*
 * With --alloc or --growth the rings are read this often: marks spread over many CPUs may use up
 * their room without waking us, and resident sizes must be read soon.
 */
#define MEMORY_DRAIN_INTERVAL (10 * MILLISECOND)
/* How long a flush that someone waits for lets samples wait for their files. */
#define FLUSH_TIMEOUT (500 * MILLISECOND)
/* Such a flush includes the open waits that have gone on for this long. */
#define NOTABLE_WAIT (20 * MILLISECOND)

/* Other flushes sweep for open waits only now and then, since a sweep looks at every thread. */
enum {
	LEAST_FLUSHES_PER_SWEEP = 3,
	MOST_FLUSHES_PER_SWEEP = 12,
	THREADS_SWEPT_PER_FLUSH = 400,
};

enum {
	POLL_SAMPLES,
	POLL_SIDE_BAND,
	POLL_LOADER,
	POLL_DOORBELL,
	POLL_CGROUPS,
	OWN_POLLS
};

struct Recorder {
	RecorderOptions options;
	char *cache;
	char *cgroupfs;
	GStrv cgroups;
	Sampler *sampler;
	Header *header;
	GPtrArray *notes;
	Collector *collector;
	RingReader *rings;
	ScopeTracker *scope_tracker;

	uint64_t drained; /* the time up to which the rings have been read */
	uint64_t next_tick, next_flush, side_band_rests_until;
	unsigned flushes_since_sweep;

	GMutex lock; /* for what the writer's thread reports: */
	WriterTotals totals;
	char *failure;
};

/*
 * Loads the runtime's BPF program while the command is still held, so that its first samples are
 * traced.
 */
static void expect_runtime(const Sampler *sampler, const RecorderOptions *options)
{
	RuntimeId runtime = runtime_likely_started_by(options->command_name ?: "");
	if (sampler->limits.unwinder && runtime != RUNTIME_COUNT && !options->settings->no_runtimes)
		kernel_unwinder_add_runtime(sampler->limits.unwinder, runtime);
}

/* NULL for a scope of processes. */
static GStrv list_cgroups(const Scope *scope)
{
	if (scope_is_of_threads(scope))
		return NULL;
	GStrv names = g_new0(char *, scope_part_count(scope) + 1);
	for (size_t i = 0; i < scope_part_count(scope); i++)
		names[i] =
			scope->kind == SCOPE_SYSTEM ? g_strdup("/") : scope_cgroup_name(scope, i);
	return names;
}

Recorder *recorder_open(const RecorderOptions *options, GError **error)
{
	const Settings *settings = options->settings;
	Sampler *sampler = sampler_open(settings, options->command, error);
	if (!sampler)
		return NULL;
	expect_runtime(sampler, options);
	Recorder *recorder = g_new0(Recorder, 1);
	g_mutex_init(&recorder->lock);
	recorder->options = *options;
	recorder->cache = g_strdup(options->cache);
	recorder->cgroupfs = tally_cgroup_mount(NULL);
	recorder->cgroups = list_cgroups(sampler->scope);
	recorder->sampler = sampler;
	recorder->notes = sampler_notes(sampler, settings);
	recorder->header = host_describe(&(Header){
		.resolution = settings->user == FOR_DAEMON ? SECOND : MILLISECOND,
		.counter_count = sampler->plan->infos->len,
		.counters = (const CounterInfo *)sampler->plan->infos->data,
	});
	return recorder;
}

void recorder_free(Recorder *recorder)
{
	g_clear_pointer(&recorder->scope_tracker, scope_tracker_free);
	g_clear_pointer(&recorder->rings, ring_reader_free);
	g_clear_pointer(&recorder->collector, collector_free);
	sampler_close(recorder->sampler);
	header_free(recorder->header);
	g_ptr_array_unref(recorder->notes);
	free(recorder->cgroupfs);
	g_strfreev(recorder->cgroups);
	g_free(recorder->cache);
	g_free(recorder->failure);
	g_mutex_clear(&recorder->lock);
	g_free(recorder);
}

const Header *recorder_header(const Recorder *recorder)
{
	return recorder->header;
}

const char *recorder_unwinder(const Recorder *recorder)
{
	return sampler_unwinder(recorder->sampler);
}

uint64_t recorder_bpf_time(const Recorder *recorder)
{
	const KernelUnwinder *unwinder = recorder->sampler->limits.unwinder;
	return unwinder ? kernel_unwinder_run_time(unwinder) : 0;
}

char *recorder_why_no_waits(const Recorder *recorder)
{
	return sampler_why_no_waits(recorder->sampler, recorder->options.settings);
}

char *recorder_why_no_deaths(const Recorder *recorder)
{
	return sampler_why_no_deaths(recorder->sampler);
}

const GPtrArray *recorder_notes(const Recorder *recorder)
{
	return recorder->notes;
}

/* It may call the writer directly, since the writer's thread has had nothing to do yet. */
static void write_facts(const Recorder *recorder, Writer *writer)
{
	const Sampler *sampler = recorder->sampler;
	bool daemon = recorder->options.settings->user == FOR_DAEMON;
	writer_set_fact(writer, FACT_SOURCE, daemon ? "daemon" : "record");
	writer_set_fact(writer, FACT_SCOPE, scope_name(sampler->scope));
	g_autofree char *target = scope_target(sampler->scope);
	if (target)
		writer_set_fact(writer, FACT_TARGET, target);
	if (recorder->options.command_name)
		writer_set_fact(writer, FACT_COMMAND, recorder->options.command_name);
	writer_set_fact(writer, FACT_UNWINDER, sampler_unwinder(sampler));
	if (sampler->unwinder_reason)
		writer_set_fact(writer, FACT_UNWINDER_REASON, sampler->unwinder_reason);
	g_autofree char *lack = sampler_why_no_deaths(sampler);
	if (daemon)
		writer_set_fact(writer, FACT_LOG, lack ?: LOG_IS_WHOLE);
	for (guint i = 0; i < recorder->notes->len; i++)
		writer_add_note(writer, recorder->notes->pdata[i]);
}

static void drain(Recorder *recorder)
{
	Pacer *pacer = recorder->options.pacer;
	if (pacer)
		pacer_begin_reading(pacer);
	/* A reading of /proc that has just come in is trusted once the records have caught up. */
	for (int round = 0; round < 2; round++) {
		recorder->drained = clock_now();
		ring_reader_drain(recorder->rings, recorder->drained);
		if (!collector_advance(recorder->collector, recorder->drained))
			break;
	}
	if (pacer && !collector_is_behind(recorder->collector))
		pacer_end_reading(pacer);
}

static void drain_for_sweep(void *recorder)
{
	drain(recorder);
}

static void sweep_waits(Recorder *recorder, uint64_t least_age)
{
	recorder->flushes_since_sweep = 0;
	collector_sweep_waits(recorder->collector, least_age, drain_for_sweep, recorder);
}

bool recorder_start(Recorder *recorder, Session *session, GError **error)
{
	const Settings *settings = recorder->options.settings;
	Sampler *sampler = recorder->sampler;
	CollectorOptions options = { .machine = { .architecture = HOST_MACHINE,
						  .procfs = "/proc",
						  .sysfs = "/sys",
						  .cgroupfs = recorder->cgroupfs,
						  .cache = recorder->cache },
				     .unwinder = sampler->plan->unwinder,
				     .readers = sampler->readers,
				     .no_runtimes = settings->no_runtimes,
				     .is_daemon = settings->user == FOR_DAEMON,
				     .keep_arguments = settings->keep_arguments,
				     .tracker = sampler->limits.tracker,
				     .sees_all_processes = sampler->scope->kind == SCOPE_SYSTEM,
				     .by_cgroup = sampler->scope->kind == SCOPE_CGROUPS,
				     .keeps_log = settings->user == FOR_DAEMON,
				     .cgroups = (const char *const *)recorder->cgroups };
	recorder->collector = collector_new(&options, session, recorder->header);
	write_facts(recorder, collector_writer(recorder->collector));

	uint64_t now = recorder->drained = clock_now();
	recorder->rings = ring_reader_new(sampler, recorder->collector);
	recorder->scope_tracker = scope_tracker_new(sampler, recorder->rings, recorder->collector,
						    recorder->options.gaps, now);
	recorder->next_tick = now + TICK;
	recorder->next_flush = now + settings->flush_interval;
	if (recorder->options.pacer)
		pacer_start(recorder->options.pacer, sampler->plan->mark_room);
	TallyError cause;
	if (!counters_enable(sampler->counters, &cause))
		return events_error_set(error, &cause);
	for (size_t part = 0; part < scope_part_count(sampler->scope); part++)
		scope_attach(sampler->scope, part, recorder->collector);
	if (sampler->limits.tracker)
		wait_tracker_start(sampler->limits.tracker);
	sweep_waits(recorder, UINT64_MAX);
	return true;
}

static void add_note(Recorder *recorder, const char *note)
{
	if (g_ptr_array_find_with_equal_func(recorder->notes, note, g_str_equal, NULL))
		return;
	g_ptr_array_add(recorder->notes, g_strdup(note));
	writer_queue_add_note(collector_writer_queue(recorder->collector), note);
}

/* Stores the sampled intervals, the gaps and any new notes. */
static void store_progress(Recorder *recorder)
{
	scope_tracker_store_until(recorder->scope_tracker, recorder->drained);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	ring_reader_describe(recorder->rings, notes);
	for (guint i = 0; i < notes->len; i++)
		add_note(recorder, notes->pdata[i]);
}

typedef struct {
	Recorder *recorder;
	bool sync;
	FlushDone *done;
	void *context;
} Flush;

static void write_flush(Writer *writer, void *data)
{
	const Flush *flush = data;
	Recorder *recorder = flush->recorder;
	g_autoptr(GError) error = NULL;
	writer_flush(writer, flush->sync, &error);
	g_mutex_lock(&recorder->lock);
	recorder->totals = writer_totals(writer);
	g_free(recorder->failure);
	recorder->failure = error ? g_strdup(error->message) : NULL;
	g_mutex_unlock(&recorder->lock);
	if (flush->done)
		flush->done(flush->context, error);
}

static void queue_flush(Recorder *recorder, const Flush *flush)
{
	WriterQueue *writer_queue = collector_writer_queue(recorder->collector);
	collector_prepare_flush(recorder->collector, recorder->drained);
	store_progress(recorder);
	writer_queue_call(writer_queue, write_flush, flush, sizeof *flush);
	writer_queue_send(writer_queue);
}

static void follow_scope(Recorder *recorder)
{
	scope_tracker_follow_cgroups(recorder->scope_tracker, ring_reader_latest(recorder->rings));
	scope_tracker_store_until(recorder->scope_tracker, recorder->drained);
	g_autofree char *failure = scope_tracker_follow_cpus(recorder->scope_tracker);
	if (failure)
		add_note(recorder, failure);
}

static size_t flushes_per_sweep(const Recorder *recorder)
{
	const WaitTracker *tracker = recorder->sampler->limits.tracker;
	size_t threads = tracker ? wait_tracker_thread_count(tracker) : 0;
	return CLAMP(threads / THREADS_SWEPT_PER_FLUSH, LEAST_FLUSHES_PER_SWEEP,
		     MOST_FLUSHES_PER_SWEEP);
}

static void keep_schedule(Recorder *recorder)
{
	const Settings *settings = recorder->options.settings;
	uint64_t now = recorder->drained;
	/*
	 * While the disk is stuck, work that can wait is skipped, so that the queue stays bounded.
	 */
	WriterQueue *writer_queue = collector_writer_queue(recorder->collector);
	bool stalled = writer_queue_is_full(writer_queue);
	if (now >= recorder->next_tick) {
		recorder->next_tick = now + TICK;
		collector_tidy(recorder->collector, now);
		ring_reader_tidy(recorder->rings, now);
		if (!stalled)
			follow_scope(recorder);
		if (recorder->options.on_tick)
			recorder->options.on_tick(recorder->options.context, writer_queue);
	}
	if (now >= recorder->next_flush) {
		recorder->next_flush = now + settings->flush_interval;
		if (!stalled && ++recorder->flushes_since_sweep >= flushes_per_sweep(recorder))
			sweep_waits(recorder, settings->flush_interval);
		if (!stalled)
			queue_flush(recorder, &(Flush){ .recorder = recorder,
							.sync = settings->user == FOR_DAEMON });
	}
}

/* `polls` has room for our own descriptors before the caller's. */
static void wait_and_drain(Recorder *recorder, struct pollfd *polls, size_t count,
			   uint64_t deadline)
{
	const Settings *settings = recorder->options.settings;
	uint64_t now = clock_now();
	bool resting = now < recorder->side_band_rests_until;
	if (resting)
		deadline = MIN(deadline, recorder->side_band_rests_until);
	if (recorder->sampler->plan->ring_bytes[RING_SWITCHES])
		deadline = MIN(deadline, recorder->drained + OFF_CPU_DRAIN_INTERVAL);
	if (settings->user == FOR_RECORD && (settings->alloc || settings->growth))
		deadline = MIN(deadline, recorder->drained + MEMORY_DRAIN_INTERVAL);
	polls[POLL_SAMPLES] = (struct pollfd){ ring_reader_samples_fd(recorder->rings), POLLIN, 0 };
	polls[POLL_SIDE_BAND] =
		(struct pollfd){ resting ? -1 : ring_reader_side_band_fd(recorder->rings), POLLIN,
				 0 };
	polls[POLL_LOADER] = (struct pollfd){ collector_fd(recorder->collector), POLLIN, 0 };
	KernelUnwinder *unwinder = recorder->sampler->plan->unwinder;
	polls[POLL_DOORBELL] =
		(struct pollfd){ unwinder ? kernel_unwinder_doorbell_fd(unwinder) : -1, POLLIN, 0 };
	polls[POLL_CGROUPS] =
		(struct pollfd){ cgroup_watch_fd(recorder->sampler->cgroups), POLLIN, 0 };

	uint64_t timeout = deadline - MIN(now, deadline);
	ppoll(polls, count, &(struct timespec){ timeout / SECOND, timeout % SECOND }, NULL);
	if (polls[POLL_DOORBELL].revents)
		kernel_unwinder_answer_doorbell(unwinder);
	uint64_t before = recorder->drained;
	drain(recorder);
	if (polls[POLL_CGROUPS].revents)
		scope_tracker_follow_cgroups(recorder->scope_tracker,
					     MAX(before, ring_reader_latest(recorder->rings)));
	/* The end of a rest wakes us too, which a stray fork or exit is not worth. */
	if (polls[POLL_SIDE_BAND].revents &&
	    (recorder->drained < before + SIDE_BAND_REST ||
	     ring_reader_latest_new_code(recorder->rings) >= before))
		recorder->side_band_rests_until = recorder->drained + SIDE_BAND_REST;
}

int recorder_run(Recorder *recorder, const int *fds, size_t count, uint64_t deadline)
{
	g_autofree struct pollfd *polls = g_new(struct pollfd, OWN_POLLS + count);
	for (size_t i = 0; i < count; i++)
		polls[OWN_POLLS + i] = (struct pollfd){ fds[i], POLLIN, 0 };
	do {
		wait_and_drain(recorder, polls, OWN_POLLS + count,
			       MIN(deadline, MIN(recorder->next_tick, recorder->next_flush)));
		keep_schedule(recorder);
		for (size_t i = 0; i < count; i++)
			if (polls[OWN_POLLS + i].revents)
				return (int)i;
	} while (recorder->drained < deadline);
	return -1;
}

/* Drains, and goes on collecting while samples from before now wait for their files. */
static void catch_up(Recorder *recorder)
{
	sweep_waits(recorder, NOTABLE_WAIT);
	drain(recorder);
	collector_refresh(recorder->collector, recorder->drained);
	uint64_t asked = clock_now();
	struct pollfd polls[OWN_POLLS];
	while (collector_is_waiting(recorder->collector, asked) &&
	       recorder->drained < asked + FLUSH_TIMEOUT)
		wait_and_drain(recorder, polls, OWN_POLLS, asked + FLUSH_TIMEOUT);
	ring_reader_report_losses(recorder->rings, recorder->drained);
}

void recorder_flush(Recorder *recorder, bool sync, FlushDone *done, void *context)
{
	catch_up(recorder);
	queue_flush(recorder, &(Flush){ recorder, sync, done, context });
}

void recorder_add_gap(Recorder *recorder, const Gap *gap)
{
	scope_tracker_add_gap(recorder->scope_tracker, gap);
}

void recorder_list_problems(const Recorder *recorder, GPtrArray *problems)
{
	scope_tracker_list_problems(recorder->scope_tracker, problems);
}

WriterTotals recorder_totals(Recorder *recorder, char **failure)
{
	g_mutex_lock(&recorder->lock);
	WriterTotals totals = recorder->totals;
	*failure = g_strdup(recorder->failure);
	g_mutex_unlock(&recorder->lock);
	return totals;
}

const Collector *recorder_collector(const Recorder *recorder)
{
	return recorder->collector;
}

Writer *recorder_stop(Recorder *recorder)
{
	counters_disable(recorder->sampler->counters);
	sweep_waits(recorder, 0);
	if (recorder->sampler->limits.tracker)
		wait_tracker_stop(recorder->sampler->limits.tracker);
	drain(recorder);
	collector_refresh(recorder->collector, recorder->drained);
	ring_reader_report_losses(recorder->rings, recorder->drained);
	collector_prepare_flush(recorder->collector, recorder->drained);
	store_progress(recorder);
	if (recorder->options.pacer)
		pacer_stop(recorder->options.pacer);
	collector_finish(recorder->collector);
	const Allocations *allocations = collector_allocations(recorder->collector);
	guint first_new = recorder->notes->len;
	if (allocations)
		allocations_describe(allocations, recorder->notes);
	for (guint i = first_new; i < recorder->notes->len; i++)
		writer_add_note(collector_writer(recorder->collector), recorder->notes->pdata[i]);
	return collector_writer(recorder->collector);
}
