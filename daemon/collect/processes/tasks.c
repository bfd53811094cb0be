#include "daemon/collect/processes/tasks_parts.h"

enum {
	MAX_EXITED_TASKS = 2048
};

Tasks *tasks_new(const CodeSources *sources, size_t space_bytes, ProcessEnded *process_ended,
		 void *context)
{
	Tasks *tasks = g_new0(Tasks, 1);
	tasks->sources = sources;
	tasks->process_ended = process_ended;
	tasks->context = context;
	tasks->spaces.limit = space_bytes;
	tasks->processes =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)live_process_unref);
	tasks->threads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)task_unref);
	return tasks;
}

void tasks_free(Tasks *tasks)
{
	tasks_clear_readings(tasks);
	g_queue_clear_full(&tasks->exited, (GDestroyNotify)task_unref);
	g_hash_table_unref(tasks->threads);
	g_hash_table_unref(tasks->processes);
	g_free(tasks);
}

void tasks_note_mappings(Tasks *tasks, LiveProcess *process)
{
	process->generation = ++tasks->generation;
}

void tasks_count_space(Tasks *tasks, LiveProcess *process)
{
	if (!tasks->sources->machine->replay)
		live_process_count_space(process, &tasks->spaces);
}

void tasks_end_process(Tasks *tasks, LiveProcess *process, uint64_t time)
{
	if (process->ended)
		return;
	process->ended = true;
	if (process->generated)
		generated_code_end(process->generated);
	tasks->process_ended(tasks->context, process, time);
}

/* Owns `process` from now on. Any earlier process with its pid is ended and replaced. */
static LiveProcess *add_process(Tasks *tasks, LiveProcess *process, uint64_t time)
{
	LiveProcess *before = find_by_id(tasks->processes, process->facts.pid);
	if (before)
		tasks_end_process(tasks, before, time);
	g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(process->facts.pid), process);
	tasks_note_mappings(tasks, process);
	return process;
}

static Task *add_task(Tasks *tasks, LiveProcess *process, uint32_t tid, const char *comm)
{
	Task *task = task_new(process, tid, comm);
	process->threads++;
	g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(tid), task);
	return task;
}

static LiveProcess *find_process(Tasks *tasks, uint32_t pid)
{
	LiveProcess *process = find_by_id(tasks->processes, pid);
	if (process)
		return process;
	process = live_process_new(pid, 0);
	const Machine *machine = tasks->sources->machine;
	if (pid == 0)
		g_strlcpy(process->comm,
			  !machine->replay && proc_hides_processes(machine->procfs) ? "[outside]"
										    : "swapper",
			  sizeof process->comm);
	else if (pid != UNKNOWN_ID && !machine->replay)
		process->state = PROCESS_UNREAD;
	return add_process(tasks, process, 0);
}

Task *tasks_find_or_add(Tasks *tasks, uint32_t pid, uint32_t tid)
{
	Task *task = find_by_id(tasks->threads, tid);
	if (task && task->process->facts.pid == pid && (task->exit_time || !task->process->ended))
		return task;
	return add_task(tasks, find_process(tasks, pid), tid, "");
}

static void check_user(const Tasks *tasks, LiveProcess *process)
{
	const Machine *machine = tasks->sources->machine;
	if (!machine->replay && !process->ended &&
	    process_user_update(&process->user, machine->procfs, process->facts.pid))
		g_clear_pointer(&process->stored, process_unref);
}

bool tasks_know(const Tasks *tasks, uint32_t pid)
{
	return find_by_id(tasks->processes, pid);
}

Task *tasks_find(Tasks *tasks, uint32_t pid, uint32_t tid)
{
	Task *task = tasks_find_or_add(tasks, pid, tid);
	check_user(tasks, task->process);
	tasks_need_mappings(tasks, task->process);
	return task;
}

void tasks_fork(Tasks *tasks, const TaskRecord *record)
{
	LiveProcess *process = NULL;
	char comm[sizeof process->comm] = "";
	if (record->pid == record->parent_pid ||
	    (record->parent_pid && find_by_id(tasks->processes, record->parent_pid))) {
		Task *parent = tasks_find(tasks, record->parent_pid, record->parent_tid);
		g_strlcpy(comm, task_comm(parent), sizeof comm);
		process = parent->process;
	}
	if (record->pid != record->parent_pid) {
		LiveProcess *child = process ? live_process_fork(process, record->pid, record->time)
					     : live_process_new(record->pid, record->time);
		if (process)
			process_code_inherit(tasks->sources, child, process, process->generation);
		else if (!tasks->sources->machine->replay)
			child->state = PROCESS_UNREAD;
		process = add_process(tasks, child, record->time);
		runtime_stacks_update(tasks->sources->runtimes, process);
	}
	add_task(tasks, process, record->tid, comm);
}

void tasks_exit(Tasks *tasks, const TaskRecord *record)
{
	Task *task = find_by_id(tasks->threads, record->tid);
	if (!task || task->exit_time || task->process->facts.pid != record->pid)
		return;
	task->exit_time = MAX(record->time, 1);
	g_queue_push_tail(&tasks->exited, task_ref(task));
	/* Until /proc has been read, other threads may be unknown. */
	if (--task->process->threads == 0 && task->process->state == PROCESS_KNOWN)
		tasks_end_process(tasks, task->process, record->time);
	if (tasks->exited.length > MAX_EXITED_TASKS)
		tasks_expire(tasks, 0, false);
}

void tasks_comm(Tasks *tasks, const CommRecord *record, uint64_t time)
{
	if (!record->exec) {
		task_rename(tasks_find_or_add(tasks, record->pid, record->tid), record->name);
		return;
	}
	LiveProcess *before = find_by_id(tasks->processes, record->pid);
	LiveProcess *process =
		before ? live_process_exec(before) : live_process_new(record->pid, time);
	process->in_exec = true;
	Task *caller = find_by_id(tasks->threads, record->tid);
	uint64_t cgroup_id = caller ? caller->cgroup_id : 0;
	g_autofree char *cgroup = caller ? g_strdup(caller->cgroup) : NULL;
	Task *task = add_task(tasks, add_process(tasks, process, time), record->tid, record->name);
	task_set_cgroup(task, cgroup_id, cgroup);
}

void tasks_map(Tasks *tasks, const MapRecord *record, uint64_t time)
{
	LiveProcess *process = tasks_find_or_add(tasks, record->pid, record->tid)->process;
	tasks_note_mappings(tasks, process);
	process_code_map(tasks->sources, process, record, time);
	tasks_count_space(tasks, process);
}

void tasks_list_running(const Tasks *tasks, GPtrArray *names)
{
	GHashTableIter processes;
	g_hash_table_iter_init(&processes, tasks->processes);
	for (LiveProcess *process; g_hash_table_iter_next(&processes, NULL, (void **)&process);)
		if (!process->ended && (pid_t)process->facts.pid > 0 &&
		    !proc_is_gone(process->facts.pid))
			g_ptr_array_add(names, g_strdup_printf("%s (%u)", process->comm,
							       process->facts.pid));
}

size_t tasks_thread_count(const Tasks *tasks)
{
	return g_hash_table_size(tasks->threads);
}

void tasks_trim(Tasks *tasks)
{
	budget_trim(&tasks->spaces);
}

size_t tasks_memory(const Tasks *tasks)
{
	return tasks->spaces.used +
	       g_hash_table_size(tasks->threads) * (sizeof(Task) + sizeof(Thread)) +
	       g_hash_table_size(tasks->processes) * (sizeof(LiveProcess) + sizeof(Process));
}

/* True when it is gone. */
static gboolean check_process(void *pid, void *data, void *tasks)
{
	LiveProcess *process = data;
	if (proc_is_gone(GPOINTER_TO_UINT(pid))) {
		tasks_end_process(tasks, process, 0);
		return TRUE;
	}
	if (process->misread && !process->ended)
		process->state = PROCESS_UNREAD;
	process->misread = false;
	return FALSE;
}

static gboolean drop_task_if_gone(void *tid, void *data, void *context G_GNUC_UNUSED)
{
	Task *task = data;
	if (task->exit_time || !proc_is_gone(GPOINTER_TO_UINT(tid)))
		return FALSE;
	task->process->threads--;
	return TRUE;
}

static void remove_if_same(GHashTable *table, uint32_t id, const void *value)
{
	if (find_by_id(table, id) == value)
		g_hash_table_remove(table, GUINT_TO_POINTER(id));
}

void tasks_expire(Tasks *tasks, uint64_t now, bool check)
{
	for (Task *task; (task = g_queue_peek_head(&tasks->exited));) {
		if (tasks->exited.length <= MAX_EXITED_TASKS &&
		    now < task->exit_time + EXITED_TASK_AGE)
			break;
		remove_if_same(tasks->threads, task->tid, task);
		if (task->process->ended || task->process->threads == 0) {
			tasks_end_process(tasks, task->process, task->exit_time);
			remove_if_same(tasks->processes, task->process->facts.pid, task->process);
		}
		task_unref(g_queue_pop_head(&tasks->exited));
	}
	if (check) {
		g_hash_table_foreach_remove(tasks->threads, drop_task_if_gone, NULL);
		g_hash_table_foreach_remove(tasks->processes, check_process, tasks);
	}
}

static gboolean drop_process(void *pid G_GNUC_UNUSED, void *process, void *tasks)
{
	tasks_end_process(tasks, process, 0);
	return TRUE;
}

void tasks_forget(Tasks *tasks)
{
	tasks->forgotten_at = clock_now();
	g_hash_table_remove_all(tasks->threads);
	g_hash_table_foreach_remove(tasks->processes, drop_process, tasks);
}
