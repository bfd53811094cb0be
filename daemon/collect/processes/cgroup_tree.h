/* Walks the tree of cgroups, at the cost of about one system call for each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `path` is from the root of the hierarchy. `is_parent` tells that others follow below it. */
typedef void CgroupVisit(void *context, const char *path, uint64_t id, bool is_parent);

/* Visits the cgroup `top` and all below it. `cgroupfs` is a descriptor of the hierarchy's root. */
void cgroup_tree_walk(int cgroupfs, const char *top, CgroupVisit *visit, void *context);
