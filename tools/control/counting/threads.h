/* The threads that `tally stat` counts. There are none when it counts whole CPUs. */
#pragma once

#include "tools/control/counting/stat_options.h"

typedef struct {
	GArray *ids;	   /* of pid_t, each once */
	GHashTable *names; /* by id, as they were when the threads were found */
} Threads;

/* `program` is the pid of the command to count, held before its exec, or 0. */
Threads *threads_find(const StatOptions *options, pid_t program, GError **error);
void threads_free(Threads *threads);

/* NULL for a thread that is not among them. */
const char *threads_name(const Threads *threads, pid_t id);

/* False for a thread that has exited, even if nobody has waited for it yet. */
bool thread_is_alive(pid_t id);
bool process_is_alive(pid_t id);
