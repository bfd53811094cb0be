/* Reads how much anonymous memory is resident in processes that touch new pages, and stores
 * changes. */
#pragma once

#include "daemon/collect/loader.h"
#include "daemon/collect/outlet.h"
#include "daemon/collect/processes/task.h"

typedef struct Residents Residents;

/* They follow each other in the header. */
typedef enum {
	RESIDENT_ROSE,
	RESIDENT_FELL,
	RESIDENT_EXITED, /* what it had when it was last read */
	RESIDENT_COUNTER_COUNT
} ResidentCounter;

Residents *residents_new(const char *procfs, Loader *loader, Outlet *outlet,
			 uint32_t first_counter);
/* After loader_stop(). */
void residents_free(Residents *residents);

/* Changes count from nothing after an exec, and else from the first reading. */
void residents_exec(Residents *residents, uint32_t pid);
/* Has that reading taken now, before the process grows. */
void residents_attach(Residents *residents, uint32_t pid);
/* `time` is 0 if it was only lost sight of. */
void residents_end(Residents *residents, uint32_t pid, uint64_t time);
void residents_note_touch(Residents *residents, Task *task, uint64_t bytes);

/* Starts the readings that are due, unless some are under way. */
void residents_advance(Residents *residents);
/* Call it about once a second. */
void residents_tick(Residents *residents);
