/* What Tasks is made of. Only for tasks.c and tasks_from_proc.c. */
#pragma once

#include "daemon/collect/clock.h"
#include "daemon/collect/processes/tasks.h"

/* A thread still runs, and is sampled, for a moment after the record of its exit. */
#define EXITED_TASK_AGE SECOND

struct Tasks {
	const CodeSources *sources;
	ProcessEnded *process_ended;
	void *context;
	GHashTable *processes; /* by pid */
	GHashTable *threads;   /* by tid */
	GQueue exited;	       /* of Task, oldest first */
	GQueue unstarted;      /* of Reading, waiting for room */
	unsigned under_way;    /* the readings that were started, and are not yet applied */
	uint64_t last_start;
	GQueue readings; /* of Reading, complete but not yet trusted */
	uint64_t generation;
	Budget spaces;
	uint64_t forgotten_at;
	uint32_t last_fork; /* the pid of the last forked child that was read from /proc */
};

static inline void *find_by_id(GHashTable *table, uint32_t id)
{
	return g_hash_table_lookup(table, GUINT_TO_POINTER(id));
}

Task *tasks_find_or_add(Tasks *tasks, uint32_t pid, uint32_t tid);
/* Gives the process a new generation, since its mappings have changed. */
void tasks_note_mappings(Tasks *tasks, LiveProcess *process);
/* Charges its mappings to the budget. */
void tasks_count_space(Tasks *tasks, LiveProcess *process);
void tasks_end_process(Tasks *tasks, LiveProcess *process, uint64_t time);

void tasks_clear_readings(Tasks *tasks);
