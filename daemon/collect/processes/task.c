#include "daemon/collect/processes/task.h"

#include "daemon/collect/code/generated_code.h"

enum {
	/* A program that forks and exits for ever must not keep all its ancestors in memory. */
	MAX_ANCESTORS = 64
};

LiveProcess *live_process_new(uint32_t pid, uint64_t start_time)
{
	LiveProcess *process = g_rc_box_new0(LiveProcess);
	process->facts = (Process){ .pid = pid, .start_time = start_time };
	process->space = address_space_new();
	return process;
}

LiveProcess *live_process_fork(LiveProcess *parent, uint32_t pid, uint64_t time)
{
	LiveProcess *child = live_process_new(pid, time);
	live_process_set_parent(child, parent);
	child->user = process_user_inherit(&parent->user);
	child->facts.executable = g_strdup(parent->facts.executable);
	child->facts.arguments = g_strdup(parent->facts.arguments);
	child->state = parent->state == PROCESS_KNOWN ? PROCESS_KNOWN : PROCESS_UNREAD;
	address_space_unref(child->space);
	child->space = address_space_ref(parent->space);
	child->interpreter = parent->interpreter ? g_rc_box_acquire(parent->interpreter) : NULL;
	return child;
}

LiveProcess *live_process_exec(const LiveProcess *before)
{
	LiveProcess *process = live_process_new(before->facts.pid, before->facts.start_time);
	process->facts.exec_number = before->facts.exec_number + 1;
	process->facts.parent = before->facts.parent ? process_ref(before->facts.parent) : NULL;
	process->ancestors = before->ancestors;
	process->user = process_user_inherit(&before->user);
	return process;
}

LiveProcess *live_process_ref(LiveProcess *process)
{
	return g_rc_box_acquire(process);
}

static void clear_process(void *data)
{
	LiveProcess *process = data;
	g_clear_pointer(&process->facts.parent, process_unref);
	g_free((char *)process->facts.executable);
	g_free((char *)process->facts.arguments);
	g_clear_pointer(&process->stored, process_unref);
	g_clear_pointer(&process->generated, generated_code_unref);
	g_clear_pointer(&process->interpreter, g_rc_box_release);
	budget_remove(process->space_budget, &process->space_item);
	address_space_unref(process->space);
}

void live_process_unref(LiveProcess *process)
{
	g_rc_box_release_full(process, clear_process);
}

static void evict_space(void *data)
{
	LiveProcess *process = data;
	if (process->state != PROCESS_KNOWN || process->in_exec || process->ended)
		return;
	budget_remove(process->space_budget, &process->space_item);
	address_space_unref(process->space);
	process->space = address_space_new();
	process->state = PROCESS_UNREAD;
}

void live_process_count_space(LiveProcess *process, Budget *budget)
{
	const AddressSpace *space = process->space;
	process->space_budget = budget;
	process->space_item.evict = evict_space;
	process->space_item.owner = process;
	budget_set(budget, &process->space_item, address_space_memory(space) / space->references);
}

void live_process_set_parent(LiveProcess *process, LiveProcess *parent)
{
	if (process->facts.parent || parent->state != PROCESS_KNOWN ||
	    parent->ancestors >= MAX_ANCESTORS)
		return;
	process->ancestors = parent->ancestors + 1;
	process->facts.parent = process_ref(live_process_stored(parent));
	g_clear_pointer(&process->stored, process_unref);
}

void live_process_set_fact(LiveProcess *process, const char **fact, char *text)
{
	if (!text)
		return;
	g_free((char *)*fact);
	*fact = text;
	g_clear_pointer(&process->stored, process_unref);
}

Process *live_process_stored(LiveProcess *process)
{
	if (!process->stored) {
		process->facts.comm = process->comm;
		process->stored = process_new(&process->facts);
	}
	return process->stored;
}

Task *task_new(LiveProcess *process, uint32_t tid, const char *comm)
{
	Task *task = g_rc_box_new0(Task);
	task->process = live_process_ref(process);
	task->tid = tid;
	task_rename(task, comm);
	return task;
}

Task *task_ref(Task *task)
{
	return g_rc_box_acquire(task);
}

static void clear_task(void *data)
{
	Task *task = data;
	live_process_unref(task->process);
	g_clear_pointer(&task->stored, thread_unref);
	g_free(task->cgroup);
}

void task_unref(Task *task)
{
	g_rc_box_release_full(task, clear_task);
}

const char *task_comm(const Task *task)
{
	return *task->comm ? task->comm : task->process->comm;
}

void task_rename(Task *task, const char *comm)
{
	g_strlcpy(task->comm, comm, sizeof task->comm);
	if (*comm && (task->tid == task->process->facts.pid || !*task->process->comm))
		g_strlcpy(task->process->comm, comm, sizeof task->process->comm);
	g_clear_pointer(&task->stored, thread_unref);
}

void task_set_cgroup(Task *task, uint64_t id, const char *path)
{
	g_free(task->cgroup);
	task->cgroup = g_strdup(path);
	task->cgroup_id = id;
	g_clear_pointer(&task->stored, thread_unref);
}

Thread *task_stored(Task *task)
{
	Process *process = live_process_stored(task->process);
	if (task->stored && task->stored->process != process)
		g_clear_pointer(&task->stored, thread_unref);
	if (!task->stored) {
		const char *comm = task_comm(task);
		task->stored = thread_new(&(Thread){
			.process = process,
			.tid = task->tid,
			.comm = *comm ? comm : "[unknown]",
			.cgroup = task->cgroup,
			.user = *task->process->user.uid ? task->process->user.uid : NULL });
	}
	return task->stored;
}
