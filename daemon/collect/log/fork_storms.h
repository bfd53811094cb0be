/* Counts the processes that each cgroup starts, and logs it while they are very many. */
#pragma once

#include "daemon/collect/processes/cgroup_names.h"
#include "daemon/collect/processes/task.h"
#include "daemon/collect/writer_queue.h"

typedef struct ForkStorms ForkStorms;

/* Both must outlive it. */
ForkStorms *fork_storms_new(CgroupNames *cgroups, WriterQueue *writer_queue);
void fork_storms_free(ForkStorms *storms);

void fork_storms_note_fork(ForkStorms *storms, Task *parent, uint32_t child, uint64_t time);
void fork_storms_note_exec(ForkStorms *storms, uint32_t pid, const char *comm);

/* Logs what has been counted of the storms that go on. */
void fork_storms_flush(ForkStorms *storms);
/* Flushes, and forgets the storms that have calmed down. Call it about once a second. */
void fork_storms_tick(ForkStorms *storms);
