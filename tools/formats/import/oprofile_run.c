#include "tools/formats/import/oprofile_run.h"

#include "tools/formats/import/import_error.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>

static void run_file_free(RunFile *file)
{
	g_clear_pointer(&file->name, oprofile_name_free);
	g_free(file->bytes);
	g_free(file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunFile, run_file_free)

static bool find_counter(OprofileRun *run, RunFile *file, GError **error)
{
	const OprofileName *name = file->name;
	g_autofree char *label =
		name->unit_mask ? g_strdup_printf("%s:0x%" PRIx64, name->event, name->unit_mask)
				: g_strdup(name->event);
	CounterInfo wanted = { g_string_chunk_insert_const(run->strings, label), "",
			       .config = file->content.event_code, .period = name->period,
			       .unit_mask = name->unit_mask };
	for (file->counter = 0; file->counter < run->counters->len; file->counter++) {
		const CounterInfo *known =
			&g_array_index(run->counters, CounterInfo, file->counter);
		if (known->name == wanted.name && known->period == wanted.period)
			return true;
	}
	g_array_append_val(run->counters, wanted);
	return file->counter < HEADER_MAX_COUNTERS ||
	       import_fail(error, "the session has more than %d events", HEADER_MAX_COUNTERS);
}

static bool add_file(OprofileRun *run, const char *path, const char *within, GError **error)
{
	g_autoptr(RunFile) file = g_new0(RunFile, 1);
	file->name = oprofile_name_parse(within);
	if (!file->name)
		return import_fail(error, "its name is not that of a sample file");
	size_t size;
	if (!g_file_get_contents(path, &file->bytes, &size, error) ||
	    !oprofile_file_parse(file->bytes, size, &file->content, error) ||
	    !find_counter(run, file, error))
		return false;
	g_ptr_array_add(run->files, g_steal_pointer(&file));
	return true;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_entry(OprofileRun *run, FTS *walk, FTSENT *entry, size_t prefix, GError **error)
{
	const char *within = entry->fts_path + MIN(prefix, entry->fts_pathlen);
	if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
		return import_fail(error, "%s", g_strerror(entry->fts_errno));
	/* Sample files lie under {root}, {kern} or the {dep} of a bare name. */
	if (entry->fts_level == 2 && !strchr(within, '{'))
		fts_set(walk, entry, FTS_SKIP);
	if (entry->fts_info != FTS_F || !strstr(within, "/{dep}/") ||
	    g_str_has_suffix(within, ".jo"))
		return true;
	return add_file(run, entry->fts_path, within, error);
}

static bool add_files(OprofileRun *run, char *directory, GError **error)
{
	FTS *walk = fts_open((char *[]){ directory, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
	if (!walk)
		return import_fail(error, "%s", g_strerror(errno));
	FTSENT *entry;
	while ((entry = fts_read(walk)) &&
	       add_entry(run, walk, entry, strlen(directory) + 1, error))
		;
	if (entry)
		g_prefix_error(error, "%s: ", entry->fts_path);
	fts_close(walk);
	return !entry;
}

/* People name the session's directory, its samples/, or one run within that. */
static char *run_directory(const char *path)
{
	const char *const places[] = { "samples/current", "current" };
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *directory = g_build_filename(path, places[i], NULL);
		if (g_file_test(directory, G_FILE_TEST_IS_DIR))
			return g_steal_pointer(&directory);
	}
	return g_build_filename(path, ".", NULL);
}

static int flat_files_first(const void *a, const void *b)
{
	return !!(*(RunFile *const *)a)->name->callee.name -
	       !!(*(RunFile *const *)b)->name->callee.name;
}

OprofileRun *oprofile_run_open(const char *path, GError **error)
{
	g_autoptr(OprofileRun) run = g_new(OprofileRun, 1);
	run->files = g_ptr_array_new_with_free_func((GDestroyNotify)run_file_free);
	run->counters = g_array_new(false, false, sizeof(CounterInfo));
	run->strings = g_string_chunk_new(256);
	g_autofree char *directory = run_directory(path);
	if (!add_files(run, directory, error))
		return NULL;
	g_ptr_array_sort(run->files, flat_files_first);
	if (run->files->len)
		return g_steal_pointer(&run);
	g_autofree char *perf_data = g_build_filename(path, "data", NULL);
	import_fail(
		error, "%s",
		g_file_test(perf_data, G_FILE_TEST_IS_REGULAR)
			? "perf record --threads or --kcore wrote this directory, which tally cannot read"
			: "it is a directory with none of OProfile's sample files");
	return NULL;
}

void oprofile_run_free(OprofileRun *run)
{
	g_string_chunk_free(run->strings);
	g_array_unref(run->counters);
	g_ptr_array_unref(run->files);
	g_free(run);
}
