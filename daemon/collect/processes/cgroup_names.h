/* The paths of cgroups by the ids that samples carry. It reads only /proc and the cgroup tree. */
#pragma once

#include "daemon/collect/machine.h"

typedef struct CgroupNames CgroupNames;

CgroupNames *cgroup_names_new(const Machine *machine);
void cgroup_names_free(CgroupNames *names);

/*
 * The path from the hierarchy's root, or NULL. `tid` is a thread that was seen in the cgroup, which
 * saves a search. The path is valid until the next call.
 */
const char *cgroup_names_find(CgroupNames *names, uint64_t id, uint32_t tid);

/* From a PERF_RECORD_CGROUP, for a cgroup that may be gone before its samples are read. */
void cgroup_names_add(CgroupNames *names, uint64_t id, const char *path);

/* The id of the cgroup that a thread is in now, or 0. */
uint64_t cgroup_names_id_of(CgroupNames *names, uint32_t tid);
