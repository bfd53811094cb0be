#include "tools/formats/import/oprofile_import.h"

#include "tools/formats/import/oprofile_images.h"
#include "tools/formats/import/oprofile_run.h"

#include <math.h>

typedef struct {
	OprofileImages *images;
	GHashTable *processes, *threads;
	Writer *writer;
} Oprofile;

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
	thread = thread_new(&(Thread){ process, name->tid, comm, .cgroup = NULL });
	g_hash_table_insert(oprofile->threads, g_steal_pointer(&thread_key), thread);
	return thread;
}

static KeyedImage *image_of(Oprofile *oprofile, const RunFile *file)
{
	return oprofile_images_get(oprofile->images, &file->name->image, file->content.kernel,
				   file->content.mtime);
}

static void write_file(Oprofile *oprofile, RunFile *file)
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

static void oprofile_clear(Oprofile *oprofile)
{
	writer_free(oprofile->writer);
	oprofile_images_free(oprofile->images);
	g_hash_table_unref(oprofile->threads);
	g_hash_table_unref(oprofile->processes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Oprofile, oprofile_clear)

bool oprofile_import(Import *import, GError **error)
{
	g_autoptr(OprofileRun) run = oprofile_run_open(import->path, error);
	if (!run)
		return false;
	RunFile **files = (RunFile **)run->files->pdata;
	Header header = { .cpu_mhz = lround(files[0]->content.cpu_mhz),
			  .counter_count = run->counters->len,
			  .counters = (CounterInfo *)run->counters->data };
	g_auto(Oprofile) oprofile = {
		.images = oprofile_images_new(import),
		.processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)process_unref),
		.threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)thread_unref),
		.writer = import_writer_new(import, &header),
	};
	/* A file has no mtime for its callee, so learn all images first. */
	for (size_t i = 0; i < run->files->len; i++)
		image_of(&oprofile, files[i]);
	for (size_t i = 0; i < run->files->len; i++)
		write_file(&oprofile, files[i]);
	oprofile_images_add_notes(oprofile.images);
	writer_set_fact(oprofile.writer, FACT_UNWINDER, "none");
	return import_close_writer(import, oprofile.writer, "oprofile", error);
}
