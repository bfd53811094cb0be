/* Reads the resident anonymous memory of processes that touch new pages, and stores its changes. */
#pragma once

#include "daemon/collect/loader.h"
#include "daemon/collect/processes/task.h"
#include "daemon/collect/writer_queue.h"

typedef struct Residents Residents;

/* These counters lie in this order in the header. */
typedef enum {
	RESIDENT_ROSE,
	RESIDENT_FELL,
	RESIDENT_EXITED, /* what it had when it was last read */
	RESIDENT_COUNTER_COUNT
} ResidentCounter;

Residents *residents_new(const char *procfs, Loader *loader, WriterQueue *writer_queue,
			 uint32_t first_counter);
/* After loader_stop(). */
void residents_free(Residents *residents);

/* After an exec, changes count from 0. Otherwise they count from the process's first reading. */
void residents_exec(Residents *residents, uint32_t pid);
/* Schedules the first reading of a running process, before it grows. */
void residents_attach(Residents *residents, uint32_t pid);
/* `time` is 0 if the process's end was not seen, and it was only dropped from the tables. */
void residents_end(Residents *residents, uint32_t pid, uint64_t time);
void residents_note_touch(Residents *residents, Task *task, uint64_t bytes);

/* Starts the readings that are due, unless some are under way. */
void residents_advance(Residents *residents);
/* Call it about once a second. */
void residents_tick(Residents *residents);
