/* Finding what to count: the threads of a process, and a cgroup's directory. */
#pragma once

#include "libevents/error.h"

/* The threads of `pid` at this moment, in rising order. The caller frees the array. */
TALLY_API pid_t *tally_process_threads(pid_t pid, size_t *count, TallyError *error);

/*
 * Where the hierarchy that counters go by is mounted: cgroup2, unless the perf_event controller is
 * on one of version 1. The caller frees it.
 */
TALLY_API char *tally_cgroup_mount(TallyError *error);

/*
 * The directory of a cgroup, given from the hierarchy's root ("/a/b", "a/b") or as its full path.
 * The result is canonical, and starts with tally_cgroup_mount(). The caller frees it.
 */
TALLY_API char *tally_cgroup_directory(const char *path, TallyError *error);
