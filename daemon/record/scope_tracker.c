#include "daemon/record/scope_tracker.h"

#include "daemon/collect/clock.h"

typedef struct {
	char *name;
	char *problem; /* why it is not being sampled; NULL while it is */
} Cgroup;

struct ScopeTracker {
	Sampler *sampler;
	RingReader *reader;
	Collector *collector;
	GapList *gaps;
	uint64_t stored_until;
	TallyCpus unsampled; /* those that came online, and whose counters are yet to open */
	size_t cgroup_count;
	Cgroup cgroups[];
};

ScopeTracker *scope_tracker_new(Sampler *sampler, RingReader *reader, Collector *collector,
				GapList *gaps, uint64_t now)
{
	size_t count = sampler->scope->cgroups->len;
	ScopeTracker *tracker = g_malloc(sizeof *tracker + count * sizeof(Cgroup));
	*tracker = (ScopeTracker){ sampler, reader, collector, gaps, now, .cgroup_count = count };
	for (size_t i = 0; i < count; i++)
		tracker->cgroups[i] = (Cgroup){ .name = scope_cgroup_name(sampler->scope, i) };
	return tracker;
}

void scope_tracker_free(ScopeTracker *tracker)
{
	for (size_t i = 0; i < tracker->cgroup_count; i++) {
		g_free(tracker->cgroups[i].name);
		g_free(tracker->cgroups[i].problem);
	}
	g_free(tracker);
}

typedef struct {
	ClockPair clock;
	uint64_t start, end;
} Interval;

static void write_interval(Writer *writer, void *data)
{
	const Interval *interval = data;
	if (interval->start < interval->end)
		writer_add_interval(writer, interval->start, interval->end);
	writer_set_clock(writer, interval->clock);
}

static void write_gap(Writer *writer, void *data)
{
	Gap *gap = data;
	writer_add_gap(writer, gap);
	g_free((char *)gap->subject);
}

void scope_tracker_add_gap(ScopeTracker *tracker, const Gap *gap)
{
	gap_list_add(tracker->gaps, gap);
	writer_queue_call(collector_writer_queue(tracker->collector), write_gap,
			  &(Gap){ gap->range, gap->reason, g_strdup(gap->subject) }, sizeof(Gap));
}

/* A fresh pair of clocks each time is what follows a suspend or a step of the wall clock. */
void scope_tracker_store_until(ScopeTracker *tracker, uint64_t time)
{
	if (time <= tracker->stored_until)
		return;
	TimeRange range = { (int64_t)tracker->stored_until, (int64_t)time };
	bool sampled = tracker->cgroup_count == 0;
	for (size_t i = 0; i < tracker->cgroup_count; i++) {
		const Cgroup *cgroup = &tracker->cgroups[i];
		sampled |= !cgroup->problem;
		if (cgroup->problem)
			scope_tracker_add_gap(tracker,
					      &(Gap){ range, GAP_CGROUP_GONE, cgroup->name });
	}
	Interval interval = { clock_pair_now(), sampled ? tracker->stored_until : time, time };
	writer_queue_call(collector_writer_queue(tracker->collector), write_interval, &interval,
			  sizeof interval);
	tracker->stored_until = time;
}

static bool reopen_on(ScopeTracker *tracker, const TallyCpus *cpus, TallyError *error)
{
	Sampler *sampler = tracker->sampler;
	bool opened = true;
	for (size_t i = 0; opened && i < scope_part_count(sampler->scope); i++)
		if (!tracker->cgroup_count || !tracker->cgroups[i].problem)
			opened = counters_reopen(sampler->counters, i, cpus, error);
	opened = opened && counters_reopen(sampler->counters, OUTPUT_PART, cpus, error);
	ring_reader_index(tracker->reader);
	return opened;
}

char *scope_tracker_follow_cpus(ScopeTracker *tracker)
{
	CpuWatch *watch = tracker->sampler->cpus;
	TallyCpus arrived, *unsampled = &tracker->unsampled;
	TallyError error;
	if (!watch)
		return NULL;
	bool is_retry = tally_cpus_count(unsampled) > 0;
	if (cpu_watch_check(watch, &arrived, &error)) {
		for (size_t i = 0; i < G_N_ELEMENTS(arrived.bits); i++)
			unsampled->bits[i] |= arrived.bits[i];
		if (!tally_cpus_count(unsampled) || reopen_on(tracker, unsampled, &error)) {
			*unsampled = (TallyCpus){ 0 };
			return NULL;
		}
	}
	return is_retry ? NULL
			: g_strconcat("A CPU that came online was not sampled at once: ",
				      error.message, NULL);
}

/* NULL once it is sampled again, and otherwise why it is not. */
static char *resume_cgroup(ScopeTracker *tracker, size_t index)
{
	Sampler *sampler = tracker->sampler;
	const char *name = tracker->cgroups[index].name;
	if (cgroup_watch_state(sampler->cgroups, index) == CGROUP_MISSING)
		return g_strdup_printf("the cgroup %s is gone; it is sampled again once it is back",
				       name);
	TallyCpus online;
	TallyError error;
	bool opened = tally_cpus_online(&online, &error) &&
		      counters_reopen(sampler->counters, index, &online, &error);
	ring_reader_index(tracker->reader);
	if (!opened)
		return g_strdup_printf("the cgroup %s is back, but is not sampled: %s", name,
				       error.message);
	uint64_t former = cgroup_watch_id(sampler->cgroups, index);
	cgroup_watch_accept(sampler->cgroups, index);
	if (sampler->limits.tracker)
		wait_tracker_add_to_scope(sampler->limits.tracker,
					  cgroup_watch_id(sampler->cgroups, index), former);
	scope_tracker_store_until(tracker, clock_now());
	scope_attach(sampler->scope, index, tracker->collector);
	return NULL;
}

void scope_tracker_follow_cgroups(ScopeTracker *tracker, uint64_t since)
{
	CgroupWatch *watch = tracker->sampler->cgroups;
	cgroup_watch_update(watch);
	for (size_t i = 0; i < tracker->cgroup_count; i++) {
		Cgroup *cgroup = &tracker->cgroups[i];
		if (cgroup_watch_state(watch, i) != CGROUP_SAME && !cgroup->problem) {
			scope_tracker_store_until(tracker, since);
			cgroup->problem = g_strdup("");
		}
	}
	for (size_t i = 0; i < tracker->cgroup_count; i++) {
		Cgroup *cgroup = &tracker->cgroups[i];
		char *problem = cgroup->problem ? resume_cgroup(tracker, i) : NULL;
		g_free(cgroup->problem);
		cgroup->problem = problem;
	}
}

void scope_tracker_list_problems(const ScopeTracker *tracker, GPtrArray *problems)
{
	for (size_t i = 0; i < tracker->cgroup_count; i++)
		if (tracker->cgroups[i].problem)
			g_ptr_array_add(problems, g_strdup(tracker->cgroups[i].problem));
}
