#include "tools/control/counting/meters.h"

#include "libevents/hotplug.h"
#include "tools/control/counting/threads.h"

typedef struct {
	const TallyEvent *event;
	TallyCounterSet *set; /* NULL for a default event that was left out */
	/*
	 * A thread's counter on one CPU is "enabled" while the thread runs on any. To tell that
	 * from multiplexing, an idle counter beside it measures how long the thread was really
	 * there.
	 */
	TallyCounterSet *presence;
	bool threads_by_cpu;
	bool user_only;
	GHashTable *last; /* from a CPU or a thread to its TallyReading */
} Meter;

struct Meters {
	const StatOptions *options;
	Threads *threads;
	uint64_t flags;
	Meter *all;
	size_t count;
	TallyHotplug *hotplug;
	GPtrArray *notes;
};

static TallyCounterSet *open_set(const Meters *meters, const Meter *meter,
				 const struct perf_event_attr *attr, TallyCounterSet *leader,
				 TallyError *error)
{
	const StatOptions *options = meters->options;
	const TallyCounterSetOptions target = {
		.size = sizeof target,
		.threads = (const pid_t *)meters->threads->ids->data,
		.thread_count = meters->threads->ids->len,
		.cgroup = options->cgroup,
		.cpus = tally_cpus_count(&options->cpus) ? &options->cpus : NULL,
		.any_cpu = !stat_counts_whole_cpus(options) && !meter->threads_by_cpu,
		.leader = leader,
		.event = meter->event,
	};
	return tally_counter_set_open(attr, &target, error);
}

static bool open_counting(const Meters *meters, Meter *meter, const Meter *leader,
			  TallyError *error)
{
	struct perf_event_attr attr;
	uint64_t narrowed = meter->user_only ? TALLY_EXCLUDE_KERNEL | TALLY_EXCLUDE_HV : 0;
	tally_event_attr(meter->event, meters->flags | narrowed, &attr, sizeof attr);
	attr.sample_period = attr.freq = 0;
	/* The others of a group start and stop with its leader. */
	attr.disabled = leader == meter;
	meter->set = open_set(meters, meter, &attr, leader->set, error);
	return meter->set != NULL;
}

static bool open_presence(const Meters *meters, Meter *meter, TallyError *error)
{
	g_autoptr(TallyEvent) idle = tally_event_parse("dummy:u", NULL, error);
	if (!idle)
		return false;
	struct perf_event_attr attr;
	tally_event_attr(idle, meters->flags, &attr, sizeof attr);
	meter->presence = open_set(meters, meter, &attr, NULL, error);
	return meter->presence != NULL;
}

static bool counts_only_in_kernel(const TallyEventInfo *info)
{
	return info->type == PERF_TYPE_SOFTWARE &&
	       (info->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		info->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		info->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool open_or_narrow(const Meters *meters, Meter *meter, const Meter *leader,
			   TallyError *error)
{
	const TallyEventInfo *info = tally_event_info(meter->event);
	if (open_counting(meters, meter, leader, error))
		return true;
	if (!tally_error_is_refusal(error) || info->levels_given || counts_only_in_kernel(info))
		return false;
	TallyError narrow;
	meter->user_only = true;
	if (open_counting(meters, meter, leader, &narrow))
		return true;
	/*
	 * Other PMUs cannot leave the kernel out, so for them the first error is the one to report.
	 */
	if (info->type < PERF_TYPE_MAX || info->hardware)
		*error = narrow;
	return false;
}

/* The kernel schedules a group as its hardware events allow, whichever member leads. */
static const TallyEventInfo *hardware_of_group(const TallyEventList *events, size_t leader)
{
	for (size_t i = leader; i < tally_event_list_count(events); i++) {
		const TallyEventInfo *info = tally_event_info(tally_event_list_get(events, i));
		if (tally_event_list_leader(events, i) == leader && info->hardware)
			return info;
	}
	return NULL;
}

static bool open_meter(const Meters *meters, Meter *meter, const Meter *leader, TallyError *error)
{
	const StatOptions *options = meters->options;
	const TallyEventInfo *hardware = hardware_of_group(options->events, leader - meters->all);
	bool on_one_kind_of_core = hardware && hardware->cpus;
	meter->threads_by_cpu = !stat_counts_whole_cpus(options) &&
				(options->split == SPLIT_BY_CPU ||
				 tally_cpus_count(&options->cpus) || on_one_kind_of_core);
	if (!open_or_narrow(meters, meter, leader, error))
		return false;
	return !(meter->threads_by_cpu && hardware) || open_presence(meters, meter, error);
}

static void note_once(Meters *meters, char *note)
{
	if (g_ptr_array_find_with_equal_func(meters->notes, note, g_str_equal, NULL))
		g_free(note);
	else
		g_ptr_array_add(meters->notes, note);
}

static void note_limits(Meters *meters, const Meter *meter)
{
	const TallyEventInfo *info = tally_event_info(meter->event);
	if (!meter->set && info->hardware)
		note_once(meters,
			  g_strdup("Hardware events that this machine lacks are left out."));
	if (meter->set && meter->user_only && strcmp(info->unit, "ns") != 0)
		note_once(meters,
			  g_strdup("Events in kernel code are not counted: see tally check."));
	if (!info->inheritable && (meters->flags & TALLY_INHERIT))
		note_once(meters, g_strdup("Uprobes do not follow new threads and processes; with "
					   "--cgroup or -a they see all."));
}

static bool open_all(Meters *meters, TallyError *error)
{
	const StatOptions *options = meters->options;
	for (size_t i = 0; i < meters->count; i++) {
		Meter *meter = &meters->all[i];
		meter->event = tally_event_list_get(options->events, i);
		meter->last = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		const Meter *leader = &meters->all[tally_event_list_leader(options->events, i)];
		bool is_optional = options->default_events && i > 0;
		if (!open_meter(meters, meter, leader, error) &&
		    !(is_optional && !meter->set &&
		      (error->kind == TALLY_ERROR_UNSUPPORTED || tally_error_is_refusal(error))))
			return false;
		note_limits(meters, meter);
	}
	return true;
}

Meters *meters_open(const StatOptions *options, pid_t program, GError **error)
{
	g_autoptr(Meters) meters = g_new0(Meters, 1);
	meters->options = options;
	meters->count = tally_event_list_count(options->events);
	meters->all = g_new0(Meter, meters->count);
	meters->notes = g_ptr_array_new_with_free_func(g_free);
	meters->flags = TALLY_DISABLED | (program ? TALLY_ENABLE_ON_EXEC : 0) |
			(program || options->pids->len ? TALLY_INHERIT : 0);
	if (!(meters->threads = threads_find(options, program, error)))
		return NULL;
	/*
	 * This fails without the right to watch whole CPUs. The first meter then fails too, with a
	 * better message.
	 */
	if (stat_counts_whole_cpus(options))
		meters->hotplug = tally_hotplug_open(NULL);
	TallyError cause;
	if (open_all(meters, &cause))
		return g_steal_pointer(&meters);
	events_error_set(error, &cause);
	return NULL;
}

void meters_free(Meters *meters)
{
	for (size_t i = meters->count; i-- > 0;) {
		tally_counter_set_close(meters->all[i].set);
		tally_counter_set_close(meters->all[i].presence);
		g_clear_pointer(&meters->all[i].last, g_hash_table_unref);
	}
	tally_hotplug_close(meters->hotplug);
	g_clear_pointer(&meters->threads, threads_free);
	g_ptr_array_unref(meters->notes);
	g_free(meters->all);
	g_free(meters);
}

const GPtrArray *meters_notes(const Meters *meters)
{
	return meters->notes;
}

bool meters_start(Meters *meters, GError **error)
{
	for (size_t i = 0; i < meters->count && !(meters->flags & TALLY_ENABLE_ON_EXEC); i++) {
		Meter *meter = &meters->all[i];
		TallyError cause;
		if ((meter->set && !tally_counter_set_enable(meter->set, &cause)) ||
		    (meter->presence && !tally_counter_set_enable(meter->presence, &cause)))
			return events_error_set(error, &cause);
	}
	return true;
}

bool meters_follow_cpus(Meters *meters, GError **error)
{
	TallyCpus arrived;
	TallyError cause;
	if (!meters->hotplug)
		return true;
	if (!tally_hotplug_check(meters->hotplug, &arrived, &cause))
		return events_error_set(error, &cause);
	for (size_t i = 0; i < meters->count; i++)
		if (meters->all[i].set &&
		    !tally_counter_set_follow(meters->all[i].set, &arrived, &cause))
			return events_error_set(error, &cause);
	return true;
}

static bool read_set(const TallyCounterSet *set, Split split, int place, TallyReading *reading,
		     TallyError *error)
{
	return split == SPLIT_BY_CPU ? tally_counter_set_read_cpu(set, place, reading, error)
	       : split == SPLIT_BY_THREAD
		       ? tally_counter_set_read_thread(set, place, reading, error)
		       : tally_counter_set_read(set, reading, error);
}

static bool read_place(Meters *meters, size_t index, int place, Counts *counts, GError **error)
{
	Meter *meter = &meters->all[index];
	Split split = meters->options->split;
	TallyReading now, presence;
	TallyError cause;
	if ((meter->presence && !read_set(meter->presence, split, place, &presence, &cause)) ||
	    !read_set(meter->set, split, place, &now, &cause))
		return events_error_set(error, &cause);
	if (meter->threads_by_cpu)
		now.enabled = meter->presence ? MAX(presence.running, now.running) : now.running;

	const CountKey key = { .index = index,
			       .event = tally_event_info(meter->event),
			       .user_only = meter->user_only,
			       .place = place,
			       .comm = threads_name(meters->threads, place) };
	counts_add(counts, &key, g_hash_table_lookup(meter->last, GINT_TO_POINTER(place)), &now);
	g_hash_table_insert(meter->last, GINT_TO_POINTER(place), g_memdup2(&now, sizeof now));
	return true;
}

/* The CPUs or the threads that a set's counts are split by. */
static GArray *places_of(const Meters *meters, const TallyCounterSet *set)
{
	if (meters->options->split == SPLIT_BY_THREAD)
		return g_array_ref(meters->threads->ids);
	GArray *places = g_array_new(FALSE, TRUE, sizeof(int));
	if (meters->options->split == SPLIT_NONE)
		return g_array_set_size(places, 1);
	for (int cpu = -1; (cpu = tally_cpus_next(tally_counter_set_cpus(set), cpu)) >= 0;)
		g_array_append_val(places, cpu);
	return places;
}

bool meters_read(Meters *meters, Counts *counts, GError **error)
{
	for (size_t i = 0; i < meters->count; i++) {
		if (!meters->all[i].set)
			continue;
		g_autoptr(GArray) places = places_of(meters, meters->all[i].set);
		for (guint j = 0; j < places->len; j++)
			if (!read_place(meters, i, g_array_index(places, int, j), counts, error))
				return false;
	}
	return true;
}
