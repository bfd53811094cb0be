/* A running thread and its process, as far as the records so far describe them. For one thread. */
#pragma once

#include "daemon/collect/budget.h"
#include "daemon/collect/processes/address_space.h"
#include "daemon/collect/processes/process_user.h"
#include "daemon/runtimes/runtime.h"
#include "libsample/store/sample.h"

typedef enum {
	PROCESS_KNOWN,
	PROCESS_UNREAD,	 /* it began before its records did */
	PROCESS_READING, /* and now /proc is being read */
} ProcessState;

/* One program run by one pid. An exec makes another. */
typedef struct {
	Process facts;	 /* owns its strings, and a reference to its parent */
	Process *stored; /* the facts as samples refer to them; NULL until needed */
	unsigned ancestors;
	ProcessState state;
	bool misread;	    /* /proc would not give its mappings, as when descriptors had run out */
	bool lost_mappings; /* records were lost, and it was gone before /proc could tell */
	bool ended;	    /* it exited, or its pid now means another */
	bool in_exec; /* an exec is under way, so its registers are still the former program's */
	unsigned threads; /* that have not exited */
	char comm[64];	  /* for threads whose own name is unknown */
	ProcessUser user;

	AddressSpace *space;
	uint64_t generation; /* rises with each change of `space`; unique among processes */
	uint32_t kernel_pid; /* its pid as the BPF unwinder knows it; 0 until that reports one */
	BudgetItem space_item;
	Budget *space_budget; /* NULL until `space_item` has been in a budget */

	struct GeneratedCode *generated; /* its anonymous code; NULL until needed */
	bool inherits_code;
	uint64_t inherited_generation; /* mappings up to this one came with the fork */
	Interpreter *interpreter;      /* a g_rc_box, with its bias; NULL until one is seen */
} LiveProcess;

LiveProcess *live_process_new(uint32_t pid, uint64_t start_time);
/* A child, which starts with all that its parent has. */
LiveProcess *live_process_fork(LiveProcess *parent, uint32_t pid, uint64_t time);
/* What `before` becomes when it runs another program. */
LiveProcess *live_process_exec(const LiveProcess *before);
LiveProcess *live_process_ref(LiveProcess *process);
void live_process_unref(LiveProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveProcess, live_process_unref)

/* Counts its mappings in the budget. If evicted, they are read from /proc when next needed. */
void live_process_count_space(LiveProcess *process, Budget *budget);

void live_process_set_parent(LiveProcess *process, LiveProcess *parent);
/*
 * Sets `fact`, which is &facts.executable or &facts.arguments, to `text`, and owns that. NULL does
 * nothing.
 */
void live_process_set_fact(LiveProcess *process, const char **fact, char *text);
Process *live_process_stored(LiveProcess *process);

typedef struct {
	LiveProcess *process;
	uint32_t tid;
	char comm[64];	    /* empty when unknown */
	uint64_t exit_time; /* 0 while it runs */
	uint64_t cgroup_id;
	char *cgroup;
	Thread *stored;
} Task;

Task *task_new(LiveProcess *process, uint32_t tid, const char *comm);
Task *task_ref(Task *task);
void task_unref(Task *task);

const char *task_comm(const Task *task);
void task_rename(Task *task, const char *comm);
void task_set_cgroup(Task *task, uint64_t id, const char *path);
/* The thread as samples refer to it. It is lent until the task changes. */
Thread *task_stored(Task *task);
