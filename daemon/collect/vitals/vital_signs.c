#include "daemon/collect/vitals/vital_signs.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/vitals/vital_rounds.h"

/* Ticks come a little more than a second apart, so this is every third. */
#define ROUND_PAUSE (5 * SECOND / 2)
#define LEAST_PAUSE (SECOND / 2)
#define WHOLE_ROUND_PAUSE (10 * SECOND)
/* A cgroup that is throttled for less of its time gets no log entry. */
#define NOTABLE_THROTTLING 0.05

enum {
	MAX_ACTIVE_CGROUPS = 4096
};

struct VitalSigns {
	Loader *loader;
	WriterQueue *writer_queue;
	VitalRounds *rounds; /* NULL while a job has them */
	GHashTable *activity;
	uint64_t started_at, whole_at; /* of the last round, and of the last without a budget */
};

typedef struct {
	VitalSigns *signs;
	VitalRounds *rounds;
	GHashTable *activity;
	bool is_whole;
	const GArray *readings;
} Job;

static void read_round(void *data)
{
	Job *job = data;
	job->readings = vital_rounds_read(job->rounds, job->activity, job->is_whole);
}

static void log_throttling(WriterQueue *writer_queue, const VitalReading *reading)
{
	uint64_t throttled = reading->values[VITAL_THROTTLED];
	if ((double)throttled >=
	    NOTABLE_THROTTLING * (double)(reading->when.end - reading->when.start))
		writer_queue_add_entry(writer_queue, &(LogEntry){ LOG_THROTTLED, reading->when, 1,
								  .subject.cgroup = reading->cgroup,
								  .amount = throttled });
}

static void store_round(void *data)
{
	Job *job = data;
	for (size_t i = 0; i < job->readings->len; i++) {
		const VitalReading *reading = &g_array_index(job->readings, VitalReading, i);
		writer_queue_add_vitals(job->signs->writer_queue, reading);
		log_throttling(job->signs->writer_queue, reading);
	}
	job->signs->rounds = job->rounds;
	g_hash_table_unref(job->activity);
	g_free(job);
}

static void start_round(VitalSigns *signs, uint64_t now, bool is_whole)
{
	static const JobKind kind = { read_round, store_round };
	Job *job = g_new(Job, 1);
	*job = (Job){ signs, g_steal_pointer(&signs->rounds), signs->activity, is_whole, NULL };
	signs->activity = g_hash_table_new(NULL, NULL);
	signs->started_at = now;
	loader_submit(signs->loader, &kind, job);
}

VitalSigns *vital_signs_new(const Machine *machine, const char *const *roots, Loader *loader,
			    WriterQueue *writer_queue)
{
	VitalSigns *signs = g_new(VitalSigns, 1);
	*signs = (VitalSigns){ loader, writer_queue, vital_rounds_new(machine, roots),
			       .activity = g_hash_table_new(NULL, NULL) };
	start_round(signs, clock_now(), true);
	return signs;
}

void vital_signs_free(VitalSigns *signs)
{
	g_clear_pointer(&signs->rounds, vital_rounds_free);
	g_hash_table_unref(signs->activity);
	g_free(signs);
}

void vital_signs_note_sample(VitalSigns *signs, uint64_t cgroup_id)
{
	void *key = GSIZE_TO_POINTER(cgroup_id);
	unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(signs->activity, key));
	if (g_hash_table_size(signs->activity) < MAX_ACTIVE_CGROUPS)
		g_hash_table_insert(signs->activity, key, GUINT_TO_POINTER(count + 1));
}

void vital_signs_tick(VitalSigns *signs, uint64_t now)
{
	if (signs->rounds && now >= signs->started_at + ROUND_PAUSE)
		start_round(signs, now, false);
}

void vital_signs_refresh(VitalSigns *signs, uint64_t now)
{
	if (!signs->rounds || now < signs->started_at + LEAST_PAUSE)
		return;
	bool is_whole = now >= signs->whole_at + WHOLE_ROUND_PAUSE;
	signs->whole_at = is_whole ? now : signs->whole_at;
	start_round(signs, now, is_whole);
}

bool vital_signs_are_being_read(const VitalSigns *signs, uint64_t time)
{
	return !signs->rounds && signs->started_at < time &&
	       clock_now() < signs->started_at + LOADING_DEADLINE;
}
