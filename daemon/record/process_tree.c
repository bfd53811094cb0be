#include "daemon/record/process_tree.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"

typedef struct {
	uint64_t known_at; /* it had started by then */
	uint64_t gone_at;  /* when its pid was first seen to be free; else 0 */
} Member;

struct ProcessTree {
	GHashTable *members; /* of Member, by pid */
	uint32_t held;	     /* the command, until its exec; else 0 */
};

static void add(ProcessTree *tree, uint32_t pid, uint64_t time)
{
	Member *member = g_new(Member, 1);
	*member = (Member){ .known_at = time };
	g_hash_table_insert(tree->members, GUINT_TO_POINTER(pid), member);
}

ProcessTree *process_tree_new(const GArray *roots, bool from_exec, uint64_t now)
{
	ProcessTree *tree = g_new0(ProcessTree, 1);
	tree->members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (from_exec)
		tree->held = g_array_index(roots, uint32_t, 0);
	for (guint i = 0; !from_exec && i < roots->len; i++)
		add(tree, g_array_index(roots, uint32_t, i), now);
	return tree;
}

void process_tree_free(ProcessTree *tree)
{
	g_hash_table_unref(tree->members);
	g_free(tree);
}

bool process_tree_has(const ProcessTree *tree, uint32_t pid)
{
	return g_hash_table_contains(tree->members, GUINT_TO_POINTER(pid));
}

/* Tasks outside our pid namespace have pid 0, and one that has been reaped has -1. */
void process_tree_adopt(ProcessTree *tree, uint32_t pid, uint64_t time)
{
	if ((pid_t)pid > 0 && pid != tree->held && !process_tree_has(tree, pid))
		add(tree, pid, time);
}

static bool follow_fork(ProcessTree *tree, const SideRecord *record)
{
	bool belongs = process_tree_has(tree, record->task.parent_pid);
	if (record->task.pid != record->task.tid)
		return belongs;
	g_hash_table_remove(tree->members, GUINT_TO_POINTER(record->task.pid));
	if (belongs)
		process_tree_adopt(tree, record->task.pid, record->stamp.time);
	return belongs;
}

bool process_tree_follow(ProcessTree *tree, uint32_t type, const SideRecord *record)
{
	switch (type) {
	case PERF_RECORD_FORK:
		return follow_fork(tree, record);
	case PERF_RECORD_COMM:
		if (tree->held && record->comm.exec && record->comm.pid == tree->held) {
			add(tree, tree->held, record->stamp.time);
			tree->held = 0;
		}
		return process_tree_has(tree, record->comm.pid);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return process_tree_has(tree, record->map.pid);
	case PERF_RECORD_EXIT:
		return process_tree_has(tree, record->task.pid);
	default:
		return true;
	}
}

static gboolean is_replaced(void *pid, void *data, void *context G_GNUC_UNUSED)
{
	const Member *member = data;
	ProcStat stat;
	return proc_stat_read("/proc", GPOINTER_TO_UINT(pid), "stat", &stat) &&
	       stat.start_time > member->known_at;
}

void process_tree_verify(ProcessTree *tree)
{
	g_hash_table_foreach_remove(tree->members, is_replaced, NULL);
	/* The record of its exec may be among those lost. Until we reap it, its pid is its own. */
	if (tree->held)
		add(tree, tree->held, clock_now());
	tree->held = 0;
}

static gboolean is_over(void *pid, void *data, void *time)
{
	Member *member = data;
	if (!member->gone_at && proc_is_gone(GPOINTER_TO_UINT(pid)))
		member->gone_at = clock_now();
	return member->gone_at && member->gone_at < *(uint64_t *)time;
}

void process_tree_expire(ProcessTree *tree, uint64_t time)
{
	g_hash_table_foreach_remove(tree->members, is_over, &time);
}
