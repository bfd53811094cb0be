#include "daemon/collect/vitals/vital_rounds.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/processes/cgroup_tree.h"
#include "daemon/collect/vitals/vital_files.h"

#include <fcntl.h>
#include <unistd.h>

#define ROUND_BUDGET (MILLISECOND * 8 / 10)
/*
 * Searching the tree takes one part in SEARCH_SHARE of the time, but never pauses longer than
 * LONGEST_SEARCH_PAUSE.
 */
#define SEARCH_SHARE 20000
#define LONGEST_SEARCH_PAUSE (30 * SECOND)
/* A cgroup whose processes must be read one by one rests this long for each. */
#define PAUSE_PER_PROCESS (50 * MILLISECOND)

enum {
	MAX_CGROUPS = 4096,
	/*
	 * The cgroups read in one round. The minimum is for slow machines, and the maximum bounds
	 * what is stored.
	 */
	LEAST_READ = 4,
	MOST_READ = 32,
	/* A cgroup with this many samples or more is read that much more often than an idle one. */
	FULL_ACTIVITY = 15,
};

typedef struct {
	char *cgroup; /* NULL for the host */
	VitalCounts counts;
	uint64_t read_at; /* 0 before the first time */
	bool is_new;	  /* it was made after `read_at`, so its counts began at 0 */
	bool is_parent;
	unsigned activity;
	uint64_t found_at;
} Subject;

struct VitalRounds {
	VitalMounts mounts;
	GStrv roots;
	Subject host;
	GHashTable *by_id;
	GPtrArray *cgroups; /* of Subject */
	uint64_t searched_at, next_search;
	uint64_t newest_id;
	GArray *readings;
};

static void free_subject(void *subject)
{
	g_free(((Subject *)subject)->cgroup);
	g_free(subject);
}

VitalRounds *vital_rounds_new(const Machine *machine, const char *const *roots)
{
	VitalRounds *rounds = g_new(VitalRounds, 1);
	*rounds = (VitalRounds){
		{ g_strdup(machine->procfs), g_strdup(machine->sysfs),
		  machine->cgroupfs ? open(machine->cgroupfs, O_PATH | O_CLOEXEC) : -1 },
		g_strdupv((char **)roots),
		.by_id = g_hash_table_new_full(NULL, NULL, NULL, free_subject),
		.cgroups = g_ptr_array_new(),
		.readings = g_array_new(FALSE, FALSE, sizeof(VitalReading)),
	};
	return rounds;
}

void vital_rounds_free(VitalRounds *rounds)
{
	if (rounds->mounts.cgroupfs >= 0)
		close(rounds->mounts.cgroupfs);
	g_free(rounds->mounts.procfs);
	g_free(rounds->mounts.sysfs);
	g_strfreev(rounds->roots);
	g_hash_table_unref(rounds->by_id);
	g_ptr_array_unref(rounds->cgroups);
	g_array_unref(rounds->readings);
	g_free(rounds);
}

typedef struct {
	VitalRounds *rounds;
	uint64_t now;
	uint64_t newest_id; /* before this search. Ids only rise, so a higher one is a new cgroup */
} Search;

static void note_cgroup(void *context, const char *cgroup, uint64_t id, bool is_parent)
{
	const Search *search = context;
	VitalRounds *rounds = search->rounds;
	rounds->newest_id = MAX(rounds->newest_id, id);
	Subject *subject = g_hash_table_lookup(rounds->by_id, GSIZE_TO_POINTER(id));
	/* The root is mostly the kernel's threads, and the host's own reading stands for it. */
	if (!subject && cgroup[1] && g_hash_table_size(rounds->by_id) < MAX_CGROUPS) {
		bool is_new = rounds->searched_at && id > search->newest_id;
		subject = g_new(Subject, 1);
		*subject = (Subject){ g_strdup(cgroup), .is_new = is_new,
				      .read_at = is_new ? rounds->searched_at : 0 };
		g_hash_table_insert(rounds->by_id, GSIZE_TO_POINTER(id), subject);
	}
	if (!subject)
		return;
	subject->found_at = search->now;
	subject->is_parent = is_parent;
}

static void find_cgroups(VitalRounds *rounds, uint64_t now)
{
	uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
	Search search = { rounds, now, rounds->newest_id };
	for (char **root = rounds->roots; root && *root; root++)
		cgroup_tree_walk(rounds->mounts.cgroupfs, *root, note_cgroup, &search);
	g_ptr_array_set_size(rounds->cgroups, 0);
	GHashTableIter each;
	g_hash_table_iter_init(&each, rounds->by_id);
	for (Subject *subject; g_hash_table_iter_next(&each, NULL, (void **)&subject);)
		if (subject->found_at == now)
			g_ptr_array_add(rounds->cgroups, subject);
		else
			g_hash_table_iter_remove(&each);
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	rounds->searched_at = now;
	rounds->next_search = now + MIN(cost * SEARCH_SHARE, LONGEST_SEARCH_PAUSE);
}

/* Each total is rounded to whole grains before subtracting, so rounding errors never add up. */
static uint64_t rise_of(Vital vital, const VitalCounts *before, const VitalCounts *after)
{
	uint64_t grain = vital_grain(vital);
	uint64_t from = before->values[vital] / grain, to = after->values[vital] / grain;
	return (to - MIN(from, to)) * grain;
}

static void add_reading(VitalRounds *rounds, Subject *subject, VitalCounts counts, uint64_t now)
{
	VitalCounts before = subject->counts;
	if (subject->is_new)
		before = (VitalCounts){ counts.known,
					.is_io_of_processes = counts.is_io_of_processes };
	VitalReading reading = { { (int64_t)subject->read_at, (int64_t)now },
				 subject->cgroup,
				 .known = counts.known & before.known };
	if (counts.is_io_of_processes != before.is_io_of_processes)
		reading.known &= ~(1U << VITAL_READ | 1U << VITAL_WRITTEN);
	bool is_empty = true;
	for (Vital vital = 0; vital < VITAL_COUNT; vital++) {
		if (reading.known & 1U << vital)
			reading.values[vital] = vital == VITAL_MEMORY
							? counts.values[vital]
							: rise_of(vital, &before, &counts);
		is_empty &= !reading.values[vital];
	}
	if (subject->read_at && !is_empty)
		g_array_append_val(rounds->readings, reading);
	subject->counts = counts;
	subject->read_at = now;
	subject->is_new = false;
	subject->activity = 0;
}

static uint64_t urgency_of(const Subject *subject, uint64_t now)
{
	uint64_t age = now - subject->read_at;
	if (age < subject->counts.processes * PAUSE_PER_PROCESS)
		return 0;
	return subject->read_at ? age * (1 + subject->activity) : UINT64_MAX;
}

static int most_urgent_first(const void *left, const void *right, void *now)
{
	uint64_t a = urgency_of(*(const Subject *const *)left, *(uint64_t *)now);
	uint64_t b = urgency_of(*(const Subject *const *)right, *(uint64_t *)now);
	return (a < b) - (a > b);
}

static void note_activity(VitalRounds *rounds, GHashTable *activity)
{
	GHashTableIter each;
	g_hash_table_iter_init(&each, activity);
	for (void *id, *samples; g_hash_table_iter_next(&each, &id, &samples);) {
		Subject *subject = g_hash_table_lookup(rounds->by_id, id);
		if (subject)
			subject->activity =
				MIN(subject->activity + GPOINTER_TO_UINT(samples), FULL_ACTIVITY);
	}
}

const GArray *vital_rounds_read(VitalRounds *rounds, GHashTable *activity, bool all)
{
	uint64_t now = clock_now();
	g_array_set_size(rounds->readings, 0);
	if (all || now >= rounds->next_search)
		find_cgroups(rounds, now);
	uint64_t deadline = clock_read(CLOCK_THREAD_CPUTIME_ID) + ROUND_BUDGET;
	add_reading(rounds, &rounds->host, vital_counts_of_host(&rounds->mounts), now);
	note_activity(rounds, activity);
	g_ptr_array_sort_with_data(rounds->cgroups, most_urgent_first, &now);
	for (unsigned i = 0; i < rounds->cgroups->len; i++) {
		Subject *subject = rounds->cgroups->pdata[i];
		bool is_spent = i >= MOST_READ || (i >= LEAST_READ &&
						   clock_read(CLOCK_THREAD_CPUTIME_ID) >= deadline);
		if (!all && (is_spent || !urgency_of(subject, now)))
			break;
		add_reading(rounds, subject,
			    (subject->is_parent ? vital_counts_of_parent : vital_counts_of_cgroup)(
				    &rounds->mounts, subject->cgroup),
			    now);
	}
	return rounds->readings;
}
