/*
 * Names the users, pods and containers of threads, while the host still has them. It reads the
 * host's own files, so it is for the writer's thread and never for the one that drains the rings.
 */
#pragma once

#include "libsample/store/sample.h"

typedef struct OwnerNames OwnerNames;

OwnerNames *owner_names_new(void);
void owner_names_free(OwnerNames *names);

/*
 * Gives a thread the names of its user and its container, unless it has them. Before that, its
 * `user` is a uid in decimal, or NULL.
 */
void owner_names_give(OwnerNames *names, Thread *thread);
/* What the host calls the pod or container of a cgroup, or NULL. Valid until the next call. */
const char *owner_names_of_cgroup(OwnerNames *names, const char *cgroup);
