#include "daemon/record/recorder.h"

#include "daemon/collect/clock.h"
#include "daemon/record/host.h"
#include "daemon/record/sampler.h"
#include "libevents/target.h"

#include <poll.h>
#include <stdlib.h>

#define TICK SECOND
/* A new mapping wakes us, to open its file while it is there. Those that follow wait this long. */
#define SIDE_BAND_REST (10 * MILLISECOND)
/* The ring of stacks at context switches wakes nobody. */
#define OFF_CPU_DRAIN_INTERVAL (50 * MILLISECOND)
/* How long a flush that someone waits for lets samples wait for their files. */
#define FLUSH_PATIENCE (500 * MILLISECOND)

enum {
	POLL_SAMPLES,
	POLL_SIDE_BAND,
	POLL_LOADER,
	POLL_DOORBELL,
	OWN_POLLS
};

struct Recorder {
	RecorderOptions options;
	char *cache;
	char *cgroupfs;
	Sampler *sampler;
	Header *header;
	GPtrArray *notes;
	Collector *collector;

	uint64_t drained; /* the time up to which the rings have been read */
	uint64_t covered; /* and that up to which the writer knows that sampling ran */
	uint64_t next_tick, next_flush, side_band_rests_until;
	TallyCpus unsampled; /* those that came online, and whose counters are yet to open */

	GMutex lock; /* for what the writer's thread reports: */
	WriterTotals totals;
	char *failure;
};

Recorder *recorder_open(const RecorderOptions *options, GError **error)
{
	const Settings *settings = options->settings;
	Sampler *sampler = sampler_open(settings, options->command, error);
	if (!sampler)
		return NULL;
	Recorder *recorder = g_new0(Recorder, 1);
	g_mutex_init(&recorder->lock);
	recorder->options = *options;
	recorder->cache = g_strdup(options->cache);
	recorder->cgroupfs = tally_cgroup_mount(NULL);
	recorder->sampler = sampler;
	recorder->notes = sampler_notes(sampler, settings);
	recorder->header = host_describe(&(Header){
		.resolution = settings->user == FOR_DAEMON ? SECOND : 10 * MILLISECOND,
		.counter_count = sampler->plan->infos->len,
		.counters = (const CounterInfo *)sampler->plan->infos->data,
	});
	return recorder;
}

void recorder_free(Recorder *recorder)
{
	g_clear_pointer(&recorder->collector, collector_free);
	sampler_close(recorder->sampler);
	header_free(recorder->header);
	g_ptr_array_unref(recorder->notes);
	free(recorder->cgroupfs);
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

const GPtrArray *recorder_notes(const Recorder *recorder)
{
	return recorder->notes;
}

/* The writer's thread has had nothing to do yet. */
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
	for (guint i = 0; i < recorder->notes->len; i++)
		writer_add_note(writer, recorder->notes->pdata[i]);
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
				     .keep_arguments = settings->keep_arguments,
				     .off_cpu = settings->off_cpu,
				     .by_cgroup = sampler->scope->kind == SCOPE_CGROUPS };
	recorder->collector = collector_new(&options, session, recorder->header);
	write_facts(recorder, collector_writer(recorder->collector));

	uint64_t now = recorder->drained = recorder->covered = clock_now();
	recorder->next_tick = now + TICK;
	recorder->next_flush = now + settings->flush_interval;
	TallyError cause;
	if (sampler->scope->kind != SCOPE_COMMAND && !counters_enable(sampler->counters, &cause))
		return events_error_set(error, &cause);
	g_autoptr(GArray) pids = scope_list_processes(sampler->scope);
	for (guint i = 0; i < pids->len; i++)
		collector_attach(recorder->collector, g_array_index(pids, uint32_t, i));
	return true;
}

static void drain(Recorder *recorder)
{
	/* A reading of /proc that has just come in is trusted once the records have caught up. */
	for (int round = 0; round < 2; round++) {
		recorder->drained = clock_now();
		counters_drain(recorder->sampler->counters, recorder->collector, recorder->drained);
		if (!collector_advance(recorder->collector, recorder->drained))
			break;
	}
}

typedef struct {
	ClockPair clock;
	uint64_t start, end;
} Interval;

static void write_interval(Writer *writer, void *data)
{
	const Interval *interval = data;
	writer_add_interval(writer, interval->start, interval->end);
	writer_set_clock(writer, interval->clock);
}

/* A fresh pair of clocks each time is what follows a suspend or a step of the wall clock. */
static void mark_interval(Recorder *recorder)
{
	Interval interval = { clock_pair_now(), recorder->covered, recorder->drained };
	outlet_call(collector_outlet(recorder->collector), write_interval, &interval,
		    sizeof interval);
	recorder->covered = recorder->drained;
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
	Outlet *outlet = collector_outlet(recorder->collector);
	collector_close_waits(recorder->collector, recorder->drained);
	mark_interval(recorder);
	outlet_call(outlet, write_flush, flush, sizeof *flush);
	outlet_send(outlet);
}

static void write_note(Writer *writer, void *note)
{
	writer_add_note(writer, note);
}

static void follow_hotplug(Recorder *recorder)
{
	Sampler *sampler = recorder->sampler;
	TallyCpus arrived, *unsampled = &recorder->unsampled;
	TallyError error;
	if (!sampler->hotplug)
		return;
	bool is_retry = tally_cpus_count(unsampled) > 0;
	if (tally_hotplug_check(sampler->hotplug, &arrived, &error)) {
		for (size_t i = 0; i < G_N_ELEMENTS(arrived.bits); i++)
			unsampled->bits[i] |= arrived.bits[i];
		if (!tally_cpus_count(unsampled) ||
		    counters_follow(sampler->counters, unsampled, &error)) {
			*unsampled = (TallyCpus){ 0 };
			return;
		}
	}
	if (is_retry)
		return;
	g_autofree char *note = g_strconcat(
		"A CPU that came online was not sampled at once: ", error.message, NULL);
	outlet_call(collector_outlet(recorder->collector), write_note, note, strlen(note) + 1);
}

static void keep_schedule(Recorder *recorder)
{
	const Settings *settings = recorder->options.settings;
	uint64_t now = recorder->drained;
	/* While the disk is stuck, what can wait does, so that the queue stays bounded. */
	bool stalled = outlet_is_full(collector_outlet(recorder->collector));
	if (now >= recorder->next_tick) {
		recorder->next_tick = now + TICK;
		collector_tidy(recorder->collector, now);
		if (!stalled) {
			mark_interval(recorder);
			follow_hotplug(recorder);
		}
	}
	if (now >= recorder->next_flush) {
		recorder->next_flush = now + settings->flush_interval;
		if (!stalled)
			queue_flush(recorder, &(Flush){ .recorder = recorder,
							.sync = settings->user == FOR_DAEMON });
	}
}

/* `polls` has room for our own descriptors before the caller's. */
static void wait_and_drain(Recorder *recorder, struct pollfd *polls, size_t count,
			   uint64_t deadline)
{
	Counters *counters = recorder->sampler->counters;
	uint64_t now = clock_now();
	bool resting = now < recorder->side_band_rests_until;
	if (resting)
		deadline = MIN(deadline, recorder->side_band_rests_until);
	if (recorder->options.settings->off_cpu)
		deadline = MIN(deadline, recorder->drained + OFF_CPU_DRAIN_INTERVAL);
	polls[POLL_SAMPLES] = (struct pollfd){ counters_samples_fd(counters), POLLIN, 0 };
	polls[POLL_SIDE_BAND] =
		(struct pollfd){ resting ? -1 : counters_side_band_fd(counters), POLLIN, 0 };
	polls[POLL_LOADER] = (struct pollfd){ collector_fd(recorder->collector), POLLIN, 0 };
	KernelUnwinder *unwinder = recorder->sampler->plan->unwinder;
	polls[POLL_DOORBELL] =
		(struct pollfd){ unwinder ? kernel_unwinder_doorbell_fd(unwinder) : -1, POLLIN, 0 };

	uint64_t timeout = deadline - MIN(now, deadline);
	ppoll(polls, count, &(struct timespec){ timeout / SECOND, timeout % SECOND }, NULL);
	if (polls[POLL_DOORBELL].revents)
		kernel_unwinder_answer_doorbell(unwinder);
	drain(recorder);
	if (polls[POLL_SIDE_BAND].revents)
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
	drain(recorder);
	uint64_t asked = clock_now();
	struct pollfd polls[OWN_POLLS];
	while (collector_is_waiting(recorder->collector, asked) &&
	       recorder->drained < asked + FLUSH_PATIENCE)
		wait_and_drain(recorder, polls, OWN_POLLS, asked + FLUSH_PATIENCE);
	counters_report_losses(recorder->sampler->counters, recorder->collector, recorder->drained);
}

void recorder_flush(Recorder *recorder, bool sync, FlushDone *done, void *context)
{
	catch_up(recorder);
	queue_flush(recorder, &(Flush){ recorder, sync, done, context });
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
	Counters *counters = recorder->sampler->counters;
	counters_disable(counters);
	drain(recorder);
	counters_report_losses(counters, recorder->collector, recorder->drained);
	collector_close_waits(recorder->collector, recorder->drained);
	mark_interval(recorder);
	collector_finish(recorder->collector);
	return collector_writer(recorder->collector);
}
