#include "daemon/record/blind_spots.h"

#include "daemon/collect/clock.h"

enum {
	PROGRAMS_NAMED = 3
};
/* Short threads are worth a word once they may have cost this much, and a tenth of the rest. */
#define NOTABLE_TIME (20 * MILLISECOND)

struct BlindSpots {
	const Plan *plan;
	GHashTable *starting; /* by tid, the name of a program that has mapped no code yet */
	uint64_t doubted_until;
	GPtrArray *refused; /* the names of programs that the kernel would not follow into */
	uint64_t forks, exits;
};

BlindSpots *blind_spots_new(const Plan *plan)
{
	BlindSpots *spots = g_new(BlindSpots, 1);
	*spots = (BlindSpots){ .plan = plan,
			       .starting = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			       .refused = g_ptr_array_new_with_free_func(g_free) };
	return spots;
}

void blind_spots_free(BlindSpots *spots)
{
	g_hash_table_unref(spots->starting);
	g_ptr_array_unref(spots->refused);
	g_free(spots);
}

/* The kernel lets go of a protected program between naming it and mapping its code. */
static bool follow_exit(BlindSpots *spots, uint32_t tid)
{
	const char *name = g_hash_table_lookup(spots->starting, GUINT_TO_POINTER(tid));
	if (!name) {
		spots->exits++;
		return true;
	}
	if (spots->refused->len < PROGRAMS_NAMED &&
	    !g_ptr_array_find_with_equal_func(spots->refused, name, g_str_equal, NULL))
		g_ptr_array_add(spots->refused, g_utf8_make_valid(name, -1));
	g_hash_table_remove(spots->starting, GUINT_TO_POINTER(tid));
	return plan_counter(spots->plan, 0)->follows_threads;
}

bool blind_spots_follow(BlindSpots *spots, uint32_t type, const SideRecord *record)
{
	if (type == PERF_RECORD_EXIT)
		return follow_exit(spots, record->task.tid);
	if (type == PERF_RECORD_FORK)
		spots->forks++;
	else if (type == PERF_RECORD_MMAP2)
		g_hash_table_remove(spots->starting, GUINT_TO_POINTER(record->map.tid));
	else if (type == PERF_RECORD_COMM && record->comm.exec && record->comm.tid &&
		 record->stamp.time > spots->doubted_until)
		g_hash_table_insert(spots->starting, GUINT_TO_POINTER(record->comm.tid),
				    g_strdup(record->comm.name));
	return true;
}

void blind_spots_doubt(BlindSpots *spots, uint64_t time)
{
	g_hash_table_remove_all(spots->starting);
	spots->doubted_until = time;
}

/* How to have a counter watch whole CPUs instead. */
static const char *way_out(const Plan *plan, const PlannedCounter *counter)
{
	if (!counter->suits_whole_cpus)
		return "record with --cgroup or -a, as root";
	return plan->per_thread_asked ? "leave out --per-thread" : "record with sudo";
}

static void describe_counter(const BlindSpots *spots, const PlannedCounter *counter, uint64_t timed,
			     GPtrArray *notes)
{
	const Plan *plan = spots->plan;
	const char *event = g_array_index(plan->infos, CounterInfo, counter->source.counter).name;
	for (guint i = 0; i < spots->refused->len; i++)
		g_ptr_array_add(
			notes,
			g_strdup_printf(
				"The kernel stopped sampling %s when %s started, as it does for "
				"a program that is setuid, setgid or unreadable to its user. "
				"To see it and its children, %s.",
				event, (char *)spots->refused->pdata[i], way_out(plan, counter)));
	if (!counter->source.attr.inherit && spots->forks)
		g_ptr_array_add(
			notes,
			g_strdup_printf(
				"%s was not sampled in the threads and processes that started "
				"meanwhile, since a uprobe cannot follow them. Attach with -p "
				"once they run, or record with --cgroup or -a.",
				event));
	/* Each thread's timer starts afresh, so half a period goes unsampled on average. */
	if (spots->exits * counter->timer_period / 2 >= MAX(NOTABLE_TIME, timed / 10) &&
	    spots->exits >= 10)
		g_ptr_array_add(
			notes,
			g_strdup_printf(
				"Many short threads and processes ran, and one that ends within "
				"its first period gets no sample. To see them, %s; a higher -F sees more.",
				way_out(plan, counter)));
}

void blind_spots_describe(const BlindSpots *spots, uint64_t timed, GPtrArray *notes)
{
	for (guint i = 0; i < spots->plan->counters->len; i++) {
		const PlannedCounter *counter = plan_counter(spots->plan, i);
		SourceRole role = counter->source.role;
		if (counter->follows_threads && counter->source.meaning == SAMPLES_OF_EVENTS &&
		    (role == SOURCE_SAMPLES || role == SOURCE_SWITCHES))
			describe_counter(spots, counter, timed, notes);
	}
}
