/* Notices when a cgroup that is sampled goes away, or is made again: its counters are then dead. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct CgroupWatch CgroupWatch;

typedef enum {
	CGROUP_SAME,
	CGROUP_MISSING,
	CGROUP_NEW, /* until cgroup_watch_accept() */
} CgroupState;

/* Call it before the counters open. `directories` must outlive it. */
CgroupWatch *cgroup_watch_new(const GPtrArray *directories);
void cgroup_watch_free(CgroupWatch *watch);

/* Polls as readable when a cgroup may have changed. It is -1 where inotify's limits are reached. */
int cgroup_watch_fd(const CgroupWatch *watch);
/* Looks at them all again. */
void cgroup_watch_update(CgroupWatch *watch);

CgroupState cgroup_watch_state(const CgroupWatch *watch, size_t index);
/* Call it once the counters have been reopened on the cgroup that the last update found. */
void cgroup_watch_accept(CgroupWatch *watch, size_t index);
/* The id of the cgroup that the counters are open on. */
uint64_t cgroup_watch_id(const CgroupWatch *watch, size_t index);
