/* What is sampled: a held command, running processes, cgroups, or the whole machine. */
#pragma once

#include "daemon/collect/collector.h"
#include "daemon/event_text.h"
#include "daemon/settings.h"

typedef enum {
	SCOPE_COMMAND,
	SCOPE_PIDS,
	SCOPE_CGROUPS,
	SCOPE_SYSTEM,
} ScopeKind;

typedef struct {
	ScopeKind kind;
	GArray *pids;	    /* of pid_t */
	GArray *threads;    /* of those processes, as last listed */
	GPtrArray *cgroups; /* directories, none inside another */
	TallyCpus cpus;	    /* empty for all */
} Scope;

/* `command` is 0 when there is none. With -a or --cgroup, a command only sets the duration. */
Scope *scope_new(const Settings *settings, pid_t command, GError **error);
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* Whether it is some processes and all that they start. */
bool scope_is_of_threads(const Scope *scope);
bool scope_has_pid(const Scope *scope, pid_t pid);
/* Lists the threads again. True if there are new ones. */
bool scope_relist_threads(Scope *scope);

/* An event takes one set for each part: that is, for each cgroup, or else just one. */
size_t scope_part_count(const Scope *scope);
TallyCounterSetOptions scope_part(const Scope *scope, size_t index);

/*
 * Tells the collector of the processes that are now in one part. A held command is left out, since
 * its records start at its exec.
 */
void scope_attach(const Scope *scope, size_t part, Collector *collector);

/* From the root of the hierarchy: "/system.slice". */
char *scope_cgroup_name(const Scope *scope, size_t index);

/* For FACT_SCOPE and FACT_TARGET. The second is NULL where there is nothing to add. */
const char *scope_name(const Scope *scope);
char *scope_target(const Scope *scope);
