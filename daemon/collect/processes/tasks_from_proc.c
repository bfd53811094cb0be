/* Learns from /proc about processes whose start no record told of. */
#include "daemon/collect/processes/tasks_parts.h"

enum {
	/* A snapshot of a process with many libraries takes tens of kilobytes. */
	MAX_UNDER_WAY = 32
};
/* The readings under way may be stuck. After this long without a start, more are started. */
#define READING_PATIENCE SECOND

typedef struct {
	Tasks *tasks;
	LiveProcess *process;
	uint32_t pid;
	char *procfs;
	bool with_arguments;
	bool follows_loss;
	Snapshot *snapshot;
} Reading;

static void free_reading(void *data)
{
	Reading *reading = data;
	live_process_unref(reading->process);
	g_clear_pointer(&reading->snapshot, snapshot_free);
	g_free(reading->procfs);
	g_free(reading);
}

void tasks_clear_readings(Tasks *tasks)
{
	g_queue_clear_full(&tasks->unstarted, free_reading);
	g_queue_clear_full(&tasks->readings, free_reading);
}

static void run_reading(void *job)
{
	Reading *reading = job;
	reading->snapshot = snapshot_take(reading->procfs, reading->pid, reading->with_arguments);
}

static void finish_reading(void *job)
{
	Reading *reading = job;
	g_queue_push_tail(&reading->tasks->readings, reading);
}

static void start_readings(Tasks *tasks)
{
	static const JobKind kind = { run_reading, finish_reading };
	if (!tasks->unstarted.length)
		return;
	uint64_t now = clock_now();
	unsigned most = MAX_UNDER_WAY;
	if (now > tasks->last_start + READING_PATIENCE && !tasks->readings.length)
		most += tasks->under_way;
	for (; tasks->unstarted.length && tasks->under_way < most; tasks->under_way++) {
		tasks->last_start = now;
		loader_submit(tasks->sources->loader, &kind, g_queue_pop_head(&tasks->unstarted));
	}
}

void tasks_need_mappings(Tasks *tasks, LiveProcess *process)
{
	budget_touch(&tasks->spaces, &process->space_item);
	if (process->state != PROCESS_UNREAD)
		return;
	process->state = PROCESS_READING;
	Reading *reading = g_new(Reading, 1);
	*reading = (Reading){ .tasks = tasks,
			      .process = live_process_ref(process),
			      .pid = process->facts.pid,
			      .procfs = g_strdup(tasks->sources->machine->procfs),
			      .with_arguments = tasks->sources->keep_arguments,
			      .follows_loss = tasks->forgotten_at &&
					      clock_now() < tasks->forgotten_at + EXITED_TASK_AGE };
	g_queue_push_tail(&tasks->unstarted, reading);
	start_readings(tasks);
}

static void apply_threads(Tasks *tasks, LiveProcess *process, const Snapshot *snapshot)
{
	for (guint i = 0; i < snapshot->threads->len; i++) {
		const SnapshotThread *thread = &g_array_index(snapshot->threads, SnapshotThread, i);
		Task *task = tasks_find_or_add(tasks, process->facts.pid, thread->tid);
		if (!*task->comm)
			task_rename(task, thread->stat.comm);
		if (thread->stat.state == 'Z')
			tasks_exit(tasks, &(TaskRecord){ .pid = process->facts.pid,
							 .tid = thread->tid,
							 .time = snapshot->time });
	}
}

static void share_space(Tasks *tasks, LiveProcess *process, const LiveProcess *parent)
{
	const LiveProcess *sibling = find_by_id(tasks->processes, tasks->last_fork);
	if (!process_code_share(process, parent) && sibling && sibling != process &&
	    sibling->facts.parent && sibling->facts.parent->pid == parent->facts.pid)
		process_code_share(process, sibling);
	tasks->last_fork = process->facts.pid;
}

static void apply_snapshot(Tasks *tasks, LiveProcess *process, Snapshot *snapshot)
{
	apply_threads(tasks, process, snapshot);
	if (!process->facts.start_time)
		process->facts.start_time = snapshot->stat.start_time;
	g_clear_pointer(&process->stored, process_unref);
	live_process_set_fact(process, &process->facts.executable,
			      g_steal_pointer(&snapshot->executable));
	live_process_set_fact(process, &process->facts.arguments,
			      g_steal_pointer(&snapshot->arguments));
	LiveProcess *parent = find_by_id(tasks->processes, snapshot->stat.parent_pid);
	if (parent && snapshot->stat.parent_pid)
		live_process_set_parent(process, parent);

	bool is_fork = parent && snapshot->stat.parent_pid && snapshot->stat.is_fork;
	if (is_fork)
		process_code_inherit(tasks->sources, process, parent, 0);
	process_code_add_snapshot(tasks->sources, process, snapshot);
	if (is_fork)
		share_space(tasks, process, parent);
	tasks_note_mappings(tasks, process);
	tasks_count_space(tasks, process);
}

bool tasks_advance(Tasks *tasks, uint64_t time)
{
	bool any = false;
	for (Reading *reading;
	     (reading = g_queue_peek_head(&tasks->readings)) && reading->snapshot->time <= time;) {
		LiveProcess *process = reading->process;
		if (!process->ended)
			apply_snapshot(tasks, process, reading->snapshot);
		process->state = PROCESS_KNOWN;
		process->misread = !reading->snapshot->has_maps;
		process->lost_mappings =
			reading->follows_loss && (process->ended || process->misread);
		if (process->threads == 0)
			tasks_end_process(tasks, process, reading->snapshot->time);
		free_reading(g_queue_pop_head(&tasks->readings));
		tasks->under_way--;
		any = true;
	}
	start_readings(tasks);
	return any;
}

bool tasks_have_readings(const Tasks *tasks)
{
	return tasks->readings.length > 0;
}
