/* Reading what /proc says of a process. A read may wait for as long as the process is stuck. */
#pragma once

#include "daemon/collect/records.h"

#include <glib.h>

/* The text of PROCFS/ID/NAME, or NULL. */
char *proc_file_read(const char *procfs, uint32_t id, const char *name);

/* The numbered entries of a directory, such as /proc or /proc/PID/task, as uint32_t. */
GArray *proc_list_ids(const char *directory);

/*
 * Parses the next line of a maps file in place, and moves `text` past it. False at the end, and
 * for NULL. The record has no pid.
 */
bool proc_maps_next(char **text, MapRecord *map);

/* Whether the kernel's name is for memory that no file is behind. */
bool map_is_anonymous(const MapRecord *map);

/* The fields of a stat file that we use. Times are in ns. */
typedef struct {
	char comm[64];
	char state;
	bool is_fork; /* it still runs the program that its parent ran */
	uint32_t parent_pid;
	uint64_t since_boot; /* its start on CLOCK_BOOTTIME */
	uint64_t start_time; /* CLOCK_MONOTONIC; 0 if a suspend makes it unknown */
	uint64_t user_time, system_time;
} ProcStat;

/* `name` is "stat" or "task/TID/stat". */
bool proc_stat_read(const char *procfs, uint32_t pid, const char *name, ProcStat *stat);

/* The command line with spaces between its words, cut to a length worth keeping, or NULL. */
char *proc_arguments_read(const char *procfs, uint32_t pid);

/* Ends `path` before the " (deleted)" that the kernel adds. */
void proc_path_trim(char *path);

/* Whether no thread has that id now. Unlike the reads above, this never blocks. */
bool proc_is_gone(uint32_t id);

/* Whether we are in a nested pid namespace, where all processes outside it appear as pid 0. */
bool proc_hides_processes(const char *procfs);
