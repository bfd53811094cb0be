#include "tools/import/oprofile_import.h"

#include "tools/import/oprofile_file.h"
#include "tools/import/oprofile_images.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
	OprofileName *name;
	GMappedFile *bytes;
	OprofileFile content;
	uint32_t counter;
} SampleFile;

typedef struct {
	GPtrArray *files;
	GArray *counters;
	GStringChunk *strings;
	OprofileImages *images;
	GHashTable *processes, *threads;
	Writer *writer;
} Oprofile;

static void sample_file_free(SampleFile *file)
{
	g_clear_pointer(&file->name, oprofile_name_free);
	g_clear_pointer(&file->bytes, g_mapped_file_unref);
	g_free(file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleFile, sample_file_free)

static bool find_counter(Oprofile *oprofile, SampleFile *file, GError **error)
{
	const OprofileName *name = file->name;
	g_autofree char *label =
		name->unit_mask ? g_strdup_printf("%s:0x%" PRIx64, name->event, name->unit_mask)
				: g_strdup(name->event);
	CounterInfo wanted = { g_string_chunk_insert_const(oprofile->strings, label), "",
			       .config = file->content.event_code, .period = name->period,
			       .unit_mask = name->unit_mask };
	for (file->counter = 0; file->counter < oprofile->counters->len; file->counter++) {
		const CounterInfo *known =
			&g_array_index(oprofile->counters, CounterInfo, file->counter);
		if (known->name == wanted.name && known->period == wanted.period)
			return true;
	}
	g_array_append_val(oprofile->counters, wanted);
	return file->counter < HEADER_MAX_COUNTERS ||
	       import_fail(error, "the session has more than %d events", HEADER_MAX_COUNTERS);
}

static bool add_file(Oprofile *oprofile, const char *path, const char *within, GError **error)
{
	g_autoptr(SampleFile) file = g_new0(SampleFile, 1);
	file->name = oprofile_name_parse(within);
	if (!file->name)
		return import_fail(error, "its name is not that of a sample file");
	file->bytes = g_mapped_file_new(path, false, error);
	if (!file->bytes ||
	    !oprofile_file_parse(g_mapped_file_get_contents(file->bytes),
				 g_mapped_file_get_length(file->bytes), &file->content, error) ||
	    !find_counter(oprofile, file, error))
		return false;
	g_ptr_array_add(oprofile->files, g_steal_pointer(&file));
	return true;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_entry(Oprofile *oprofile, FTS *walk, FTSENT *entry, size_t prefix, GError **error)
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
	return add_file(oprofile, entry->fts_path, within, error);
}

static bool add_files(Oprofile *oprofile, char *directory, GError **error)
{
	FTS *walk = fts_open((char *[]){ directory, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
	if (!walk)
		return import_fail(error, "%s", g_strerror(errno));
	FTSENT *entry;
	while ((entry = fts_read(walk)) &&
	       add_entry(oprofile, walk, entry, strlen(directory) + 1, error))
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

static Thread *thread_of(Oprofile *oprofile, const OprofileName *name)
{
	const OprofileImage *program = &name->application;
	g_autofree char *process_key = g_strdup_printf("%u %s", name->tgid, program->name);
	g_autofree char *thread_key = g_strdup_printf("%u %s", name->tid, process_key);
	Thread *thread = g_hash_table_lookup(oprofile->threads, thread_key);
	if (thread)
		return thread;
	Process *process = g_hash_table_lookup(oprofile->processes, process_key);
	if (!process) {
		/* Programs are told apart by exec number, since many may have no pid. */
		process = process_new(&(Process){
			name->tgid, .exec_number = g_hash_table_size(oprofile->processes),
			.executable = program->name });
		g_hash_table_insert(oprofile->processes, g_steal_pointer(&process_key), process);
	}
	g_autofree char *comm = g_path_get_basename(program->name);
	thread = thread_new(&(Thread){ process, name->tid, comm, NULL });
	g_hash_table_insert(oprofile->threads, g_steal_pointer(&thread_key), thread);
	return thread;
}

static KeyedImage *image_of(Oprofile *oprofile, const SampleFile *file)
{
	return oprofile_images_get(oprofile->images, &file->name->image, file->content.kernel,
				   file->content.mtime);
}

static void write_file(Oprofile *oprofile, SampleFile *file)
{
	const OprofileName *name = file->name;
	KeyedImage *image = image_of(oprofile, file);
	KeyedImage *callee = name->callee.name
				     ? oprofile_images_get(oprofile->images, &name->callee,
							   file->content.callee_kernel, 0)
				     : NULL;
	Frame frames[2];
	Sample sample = { .thread = thread_of(oprofile, name),
			  .cpu = name->cpu,
			  .counter = file->counter,
			  .depth = callee ? 2 : 1,
			  .frames = frames };
	uint64_t key;
	for (uint32_t count; oprofile_file_next(&file->content, &key, &count);) {
		sample.count = count;
		sample.weight = count * name->period;
		if (callee) {
			/* Where no sample fell, the callee was itself in a call. */
			uint32_t place = key;
			frames[0] = keyed_image_frame(
				callee, place,
				!g_hash_table_contains(callee->sampled, GSIZE_TO_POINTER(place)));
			frames[1] = keyed_image_frame(image, key >> 32, true);
			writer_add_arc(oprofile->writer, &sample);
		} else {
			g_hash_table_add(image->sampled, GSIZE_TO_POINTER(key));
			frames[0] = keyed_image_frame(image, key, false);
			writer_add(oprofile->writer, &sample);
		}
	}
}

static int flat_files_first(const void *a, const void *b)
{
	return !!(*(SampleFile *const *)a)->name->callee.name -
	       !!(*(SampleFile *const *)b)->name->callee.name;
}

static void oprofile_clear(Oprofile *oprofile)
{
	g_clear_pointer(&oprofile->writer, writer_free);
	oprofile_images_free(oprofile->images);
	g_hash_table_unref(oprofile->threads);
	g_hash_table_unref(oprofile->processes);
	g_string_chunk_free(oprofile->strings);
	g_array_unref(oprofile->counters);
	g_ptr_array_unref(oprofile->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Oprofile, oprofile_clear)

bool oprofile_import(Import *import, GError **error)
{
	g_auto(Oprofile) oprofile = {
		.files = g_ptr_array_new_with_free_func((GDestroyNotify)sample_file_free),
		.counters = g_array_new(false, false, sizeof(CounterInfo)),
		.strings = g_string_chunk_new(256),
		.processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)process_unref),
		.threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)thread_unref),
		.images = oprofile_images_new(import),
	};
	g_autofree char *directory = run_directory(import->path);
	if (!add_files(&oprofile, directory, error))
		return false;
	if (oprofile.files->len == 0)
		return import_fail(error, "it is a directory with none of OProfile's sample files");

	g_ptr_array_sort(oprofile.files, flat_files_first);
	SampleFile **files = (SampleFile **)oprofile.files->pdata;
	Header header = { .cpu_mhz = lround(files[0]->content.cpu_mhz),
			  .counter_count = oprofile.counters->len,
			  .counters = (CounterInfo *)oprofile.counters->data };
	oprofile.writer = import_writer_new(import, &header);
	/* A file has no mtime for its callee, so learn all images first. */
	for (size_t i = 0; i < oprofile.files->len; i++)
		image_of(&oprofile, files[i]);
	for (size_t i = 0; i < oprofile.files->len; i++)
		write_file(&oprofile, files[i]);
	oprofile_images_add_notes(oprofile.images);
	return import_close_writer(import, oprofile.writer, "oprofile", error);
}
