#include "daemon/collect/log/fork_storms.h"

enum {
	/* A storm is STORM_FORKS forks, with at least LEAST_FORKS_PER_TICK in each tick. */
	STORM_FORKS = 200,
	LEAST_FORKS_PER_TICK = 20,
	MAX_CGROUPS = 1024,
	/* In one tick: the children that are followed to their exec, and the reads of /proc. */
	MAX_CHILDREN = 256,
	MAX_LOOKUPS = 64,
};

/* A Boyer-Moore vote: it ends on the candidate that has a majority, if any has. */
typedef struct {
	uint32_t pid;
	char comm[16];
	unsigned lead;
} MajorityVote;

typedef struct {
	uint64_t in_tick, total;
	uint64_t unlogged;
	TimeRange when; /* of the unlogged forks */
	MajorityVote parent, program;
} Forks;

struct ForkStorms {
	CgroupNames *cgroups;
	WriterQueue *writer_queue;
	GHashTable *by_cgroup;	 /* of Forks; "" where it is unknown */
	GHashTable *children;	 /* the Forks that each was counted in, by pid */
	unsigned forks, lookups; /* in this tick */
};

ForkStorms *fork_storms_new(CgroupNames *cgroups, WriterQueue *writer_queue)
{
	ForkStorms *storms = g_new(ForkStorms, 1);
	*storms = (ForkStorms){ cgroups, writer_queue,
				g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
				.children = g_hash_table_new(NULL, NULL) };
	return storms;
}

void fork_storms_free(ForkStorms *storms)
{
	g_hash_table_unref(storms->children);
	g_hash_table_unref(storms->by_cgroup);
	g_free(storms);
}

static void vote(MajorityVote *majority, uint32_t pid, const char *comm)
{
	if (!majority->lead) {
		majority->pid = pid;
		g_strlcpy(majority->comm, comm, sizeof majority->comm);
	}
	bool agrees = majority->pid == pid &&
		      strncmp(majority->comm, comm, sizeof majority->comm - 1) == 0;
	majority->lead = agrees ? majority->lead + 1 : majority->lead - 1;
}

/* Only a sample tells a thread's cgroup for free, and a short-lived parent may have none. */
static const char *cgroup_of(ForkStorms *storms, Task *parent)
{
	if (!parent->cgroup && storms->forks > LEAST_FORKS_PER_TICK &&
	    storms->lookups++ < MAX_LOOKUPS) {
		uint64_t id = cgroup_names_id_of(storms->cgroups, parent->tid);
		if (id)
			task_set_cgroup(parent, id,
					cgroup_names_find(storms->cgroups, id, parent->tid));
	}
	return parent->cgroup;
}

/* A parent whose cgroup is unknown is counted where its own fork was. */
static Forks *forks_of(ForkStorms *storms, Task *parent)
{
	const char *cgroup = cgroup_of(storms, parent);
	Forks *forks = cgroup ? NULL
			      : g_hash_table_lookup(storms->children,
						    GUINT_TO_POINTER(parent->process->facts.pid));
	forks = forks ?: g_hash_table_lookup(storms->by_cgroup, cgroup ?: "");
	if (!forks && g_hash_table_size(storms->by_cgroup) < MAX_CGROUPS)
		g_hash_table_insert(storms->by_cgroup, g_strdup(cgroup ?: ""),
				    forks = g_new0(Forks, 1));
	return forks;
}

void fork_storms_note_fork(ForkStorms *storms, Task *parent, uint32_t child, uint64_t time)
{
	storms->forks++;
	Forks *forks = forks_of(storms, parent);
	if (!forks)
		return;
	if (!forks->unlogged++)
		forks->when.start = (int64_t)time;
	forks->when.end = (int64_t)time + 1;
	forks->in_tick++;
	forks->total++;
	vote(&forks->parent, parent->process->facts.pid, parent->process->comm);
	if (g_hash_table_size(storms->children) < MAX_CHILDREN)
		g_hash_table_insert(storms->children, GUINT_TO_POINTER(child), forks);
}

void fork_storms_note_exec(ForkStorms *storms, uint32_t pid, const char *comm)
{
	Forks *forks = g_hash_table_lookup(storms->children, GUINT_TO_POINTER(pid));
	if (forks)
		vote(&forks->program, 0, comm);
}

static void log_storm(void *key, void *value, void *writer_queue)
{
	const char *cgroup = key;
	Forks *forks = value;
	if (forks->total < STORM_FORKS || !forks->unlogged)
		return;
	writer_queue_add_entry(writer_queue, &(LogEntry){ LOG_FORKS,
							  forks->when,
							  forks->unlogged,
							  { forks->parent.pid, forks->parent.comm,
							    .cgroup = *cgroup ? cgroup : NULL },
							  .other.comm = forks->program.comm });
	forks->unlogged = 0;
}

void fork_storms_flush(ForkStorms *storms)
{
	g_hash_table_foreach(storms->by_cgroup, log_storm, storms->writer_queue);
}

static gboolean has_calmed(void *cgroup G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
	Forks *forks = value;
	bool is_calm = forks->in_tick < LEAST_FORKS_PER_TICK;
	forks->in_tick = 0;
	return is_calm;
}

void fork_storms_tick(ForkStorms *storms)
{
	fork_storms_flush(storms);
	g_hash_table_remove_all(storms->children);
	g_hash_table_foreach_remove(storms->by_cgroup, has_calmed, NULL);
	storms->forks = storms->lookups = 0;
}
