#include "daemon/record/scope.h"

#include "daemon/collect/proc_files.h"
#include "libevents/target.h"

#include <fts.h>
#include <stdlib.h>

static gint compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* Processes that are gone are skipped, and the first of them is told of in `error`. */
static GArray *list_threads(const GArray *pids, TallyError *error)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(pid_t));
	for (guint i = 0; i < pids->len; i++) {
		size_t count = 0;
		pid_t *threads = tally_process_threads(g_array_index(pids, pid_t, i), &count,
						       error && error->kind ? NULL : error);
		if (threads && !g_array_binary_search(all, threads, compare_ids, NULL))
			g_array_append_vals(all, threads, (guint)count);
		g_array_sort(all, compare_ids);
		free(threads);
	}
	return all;
}

static bool is_inside(const char *directory, const char *ancestor)
{
	size_t length = strlen(ancestor);
	return strncmp(directory, ancestor, length) == 0 &&
	       (directory[length] == '/' || !directory[length]);
}

/* A cgroup inside another would be sampled twice. */
static void add_cgroup(GPtrArray *cgroups, char *directory)
{
	for (guint i = cgroups->len; i-- > 0;) {
		if (is_inside(directory, cgroups->pdata[i])) {
			free(directory);
			return;
		}
		if (is_inside(cgroups->pdata[i], directory))
			g_ptr_array_remove_index(cgroups, i);
	}
	g_ptr_array_add(cgroups, directory);
}

static ScopeKind kind_of(const Settings *settings, pid_t command)
{
	if (settings->pids->len)
		return SCOPE_PIDS;
	if (settings->cgroups->len)
		return SCOPE_CGROUPS;
	return command && !settings->all ? SCOPE_COMMAND : SCOPE_SYSTEM;
}

Scope *scope_new(const Settings *settings, pid_t command, GError **error)
{
	if ((settings->pids->len > 0) + (settings->cgroups->len > 0) + settings->all > 1) {
		g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
			    "choose one of -p, -a and --cgroup");
		return NULL;
	}
	if (settings->off_cpu && tally_cpus_count(&settings->cpus)) {
		g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
			    "--off-cpu does not go with --cpus: a blocked thread is on no CPU");
		return NULL;
	}
	g_autoptr(Scope) scope = g_new0(Scope, 1);
	scope->kind = kind_of(settings, command);
	scope->cpus = settings->cpus;
	scope->pids = g_array_copy(settings->pids);
	if (scope->kind == SCOPE_COMMAND)
		g_array_append_val(scope->pids, command);

	TallyError cause = { 0 };
	scope->threads = list_threads(scope->pids, &cause);
	scope->cgroups = g_ptr_array_new_with_free_func(free);
	for (guint i = 0; i < settings->cgroups->len && !cause.kind; i++) {
		char *directory = tally_cgroup_directory(settings->cgroups->pdata[i], &cause);
		if (directory)
			add_cgroup(scope->cgroups, directory);
	}
	if (cause.kind) {
		events_error_set(error, &cause);
		return NULL;
	}
	return g_steal_pointer(&scope);
}

void scope_free(Scope *scope)
{
	g_array_unref(scope->pids);
	g_array_unref(scope->threads);
	g_ptr_array_unref(scope->cgroups);
	g_free(scope);
}

bool scope_is_of_threads(const Scope *scope)
{
	return scope->kind == SCOPE_COMMAND || scope->kind == SCOPE_PIDS;
}

bool scope_has_pid(const Scope *scope, pid_t pid)
{
	for (guint i = 0; i < scope->pids->len; i++)
		if (g_array_index(scope->pids, pid_t, i) == pid)
			return true;
	return false;
}

bool scope_relist_threads(Scope *scope)
{
	g_autoptr(GArray) now = list_threads(scope->pids, NULL);
	for (guint i = 0; i < now->len; i++) {
		if (!g_array_binary_search(scope->threads, &g_array_index(now, pid_t, i),
					   compare_ids, NULL)) {
			g_array_unref(scope->threads);
			scope->threads = g_steal_pointer(&now);
			return true;
		}
	}
	return false;
}

size_t scope_part_count(const Scope *scope)
{
	return MAX(scope->cgroups->len, 1);
}

TallyCounterSetOptions scope_part(const Scope *scope, size_t index)
{
	return (TallyCounterSetOptions){
		.size = sizeof(TallyCounterSetOptions),
		.threads = scope->threads->len ? (const pid_t *)scope->threads->data : NULL,
		.thread_count = scope->threads->len,
		.cgroup = scope->cgroups->len ? scope->cgroups->pdata[index] : NULL,
		.cpus = tally_cpus_count(&scope->cpus) ? &scope->cpus : NULL,
	};
}

static void list_cgroup(const char *directory, GArray *pids)
{
	FTS *tree = fts_open((char *[]){ (char *)directory, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	if (!tree)
		return;
	for (FTSENT *entry; (entry = fts_read(tree));) {
		g_autofree char *text = NULL;
		if (strcmp(entry->fts_name, "cgroup.procs") != 0 ||
		    !g_file_get_contents(entry->fts_path, &text, NULL, NULL))
			continue;
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
			uint32_t pid = (uint32_t)g_ascii_strtoull(line, NULL, 10);
			if (pid)
				g_array_append_val(pids, pid);
		}
	}
	fts_close(tree);
}

static GArray *list_processes(const Scope *scope, size_t part)
{
	if (scope->kind == SCOPE_SYSTEM)
		return proc_list_ids("/proc");
	if (scope->kind == SCOPE_PIDS)
		return g_array_copy(scope->pids);
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	if (scope->kind == SCOPE_CGROUPS)
		list_cgroup(scope->cgroups->pdata[part], pids);
	return pids;
}

void scope_attach(const Scope *scope, size_t part, Collector *collector)
{
	g_autoptr(GArray) pids = list_processes(scope, part);
	for (guint i = 0; i < pids->len; i++)
		collector_attach(collector, g_array_index(pids, uint32_t, i));
}

const char *scope_name(const Scope *scope)
{
	static const char *const names[] = { "command", "pids", "cgroups", "system" };
	return names[scope->kind];
}

char *scope_cgroup_name(const Scope *scope, size_t index)
{
	g_autofree char *mount = tally_cgroup_mount(NULL);
	const char *path = scope->cgroups->pdata[index];
	if (mount && is_inside(path, mount))
		path += strlen(mount);
	return g_strdup(*path ? path : "/");
}

char *scope_target(const Scope *scope)
{
	if (scope->kind != SCOPE_PIDS && scope->kind != SCOPE_CGROUPS)
		return NULL;
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < scope->pids->len; i++)
		g_string_append_printf(text, "%s%d", i ? "," : "",
				       g_array_index(scope->pids, pid_t, i));
	for (guint i = 0; i < scope->cgroups->len; i++) {
		g_autofree char *name = scope_cgroup_name(scope, i);
		g_string_append_printf(text, "%s%s", i ? "," : "", name);
	}
	return g_string_free(text, FALSE);
}
