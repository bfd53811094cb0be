/* All the threads and processes that records have mentioned, kept up to date by those records. */
#pragma once

#include "daemon/collect/processes/process_code.h"

typedef struct Tasks Tasks;

/*
 * The process exited or ran another program. `time` is 0 if it was dropped with no record of that.
 */
typedef void ProcessEnded(void *context, LiveProcess *process, uint64_t time);

/* `sources` must outlive it. Past `space_bytes`, the mappings of idle processes are evicted. */
Tasks *tasks_new(const CodeSources *sources, size_t space_bytes, ProcessEnded *process_ended,
		 void *context);
/* After loader_stop(). */
void tasks_free(Tasks *tasks);

void tasks_fork(Tasks *tasks, const TaskRecord *record);
void tasks_exit(Tasks *tasks, const TaskRecord *record);
void tasks_comm(Tasks *tasks, const CommRecord *record, uint64_t time);
void tasks_map(Tasks *tasks, const MapRecord *record, uint64_t time);

/* Whether records have mentioned that process. It is forgotten a second after its end. */
bool tasks_know(const Tasks *tasks, uint32_t pid);
/* Call it before using a process's mappings. If they are unknown, it starts to read /proc. */
void tasks_need_mappings(Tasks *tasks, LiveProcess *process);
/* Lends the thread, which is added if it is new, and calls tasks_need_mappings() on its process. */
Task *tasks_find(Tasks *tasks, uint32_t pid, uint32_t tid);

/*
 * All records up to `time` have been seen. What /proc said before then can now be trusted, since an
 * exec would have shown. True if some process became known.
 */
bool tasks_advance(Tasks *tasks, uint64_t time);
/* Whether a reading of /proc waits for tasks_advance(). */
bool tasks_have_readings(const Tasks *tasks);

/* Adds "NAME (PID)" to `names` for each process that has not ended. */
void tasks_list_running(const Tasks *tasks, GPtrArray *names);

size_t tasks_thread_count(const Tasks *tasks);

/* Evicts mappings that are past the limit. */
void tasks_trim(Tasks *tasks);
/* Roughly, the heap that they take with their mappings, in bytes. */
size_t tasks_memory(const Tasks *tasks);

/* Drops threads that exited a while ago. With `check`, also those whose exit went unseen. */
void tasks_expire(Tasks *tasks, uint64_t now, bool check);
/* After records were lost: every process is read from /proc again when it is next sampled. */
void tasks_forget(Tasks *tasks);
