#include "tools/control/counting/threads.h"

#include "libevents/target.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Threads, threads_free)

/* The name of a live thread, or NULL. /proc/ID/stat starts "ID (NAME) STATE". */
static char *live_name(pid_t id)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", id);
	g_autofree char *stat = NULL;
	if (!g_file_get_contents(path, &stat, NULL, NULL))
		return NULL;
	const char *start = strchr(stat, '('), *end = strrchr(stat, ')');
	if (!start || !end || g_str_has_prefix(end, ") Z") || g_str_has_prefix(end, ") X"))
		return NULL;
	return g_strndup(start + 1, end - start - 1);
}

bool thread_is_alive(pid_t id)
{
	g_autofree char *name = live_name(id);
	return name != NULL;
}

/* A process's first thread may have exited before the others. */
bool process_is_alive(pid_t id)
{
	if (thread_is_alive(id))
		return true;
	size_t count = 0;
	free(tally_process_threads(id, &count, NULL));
	return count > 1;
}

static bool add_thread(Threads *threads, pid_t id)
{
	char *name = live_name(id);
	if (name && g_hash_table_insert(threads->names, GINT_TO_POINTER(id), name))
		g_array_append_val(threads->ids, id);
	return name != NULL;
}

static bool add_process(Threads *threads, pid_t pid, GError **error)
{
	TallyError cause;
	size_t count;
	g_autofree pid_t *ids = tally_process_threads(pid, &count, &cause);
	if (!ids)
		return events_error_set(error, &cause);
	bool any = false;
	for (size_t i = 0; i < count; i++)
		any |= add_thread(threads, ids[i]);
	if (!any)
		g_set_error(error, EVENTS_ERROR, TALLY_ERROR_NO_TARGET, "process %d has exited",
			    pid);
	return any;
}

Threads *threads_find(const StatOptions *options, pid_t program, GError **error)
{
	g_autoptr(Threads) threads = g_new(Threads, 1);
	threads->ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	threads->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (program)
		g_array_append_val(threads->ids, program);
	for (guint i = 0; i < options->pids->len; i++)
		if (!add_process(threads, g_array_index(options->pids, pid_t, i), error))
			return NULL;
	for (guint i = 0; i < options->tids->len; i++) {
		pid_t id = g_array_index(options->tids, pid_t, i);
		if (!add_thread(threads, id)) {
			g_set_error(error, EVENTS_ERROR, TALLY_ERROR_NO_TARGET,
				    "there is no thread %d", id);
			return NULL;
		}
	}
	return g_steal_pointer(&threads);
}

void threads_free(Threads *threads)
{
	g_array_unref(threads->ids);
	g_hash_table_unref(threads->names);
	g_free(threads);
}

const char *threads_name(const Threads *threads, pid_t id)
{
	return g_hash_table_lookup(threads->names, GINT_TO_POINTER(id));
}
