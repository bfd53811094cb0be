/* What a loader does with a perf map or jitdump, and how the drain thread takes its results. */
#include "daemon/collect/clock.h"
#include "daemon/collect/code/file_opener.h"
#include "daemon/collect/code/generated_parts.h"

typedef struct {
	GeneratedCode *code; /* only for finishing */
	CodeOrigin *origin;
	GeneratedFiles *files;
	char *procfs;
	GeneratedWork work;
	FoundNames *names[MEMORY_KINDS];
	Image *images[MEMORY_KINDS]; /* they keep `names` alive */
	bool replaced;
} GeneratedJob;

static void open_dump(const GeneratedJob *job)
{
	const MapRecord *dump = job->work.dump;
	FileUse use = { .pid = code_origin_pid(job->origin),
			.tid = dump->tid,
			.start = dump->start,
			.end = dump->end };
	int fd = file_opener_open(job->procfs, &dump->file, &use, NULL).fd;
	if (fd >= 0)
		code_origin_add_dump(job->origin, fd);
}

static void run_job(void *data)
{
	GeneratedJob *job = data;
	const GeneratedWork *work = &job->work;
	if (work->drop_indexes)
		generated_files_drop_indexes(job->files);
	if (work->attach)
		code_origin_attach(job->origin);
	if (work->find_map)
		generated_files_find_map(job->files);
	if (work->dump)
		open_dump(job);
	if (work->read_dump)
		generated_files_read_dump(job->files);
	if (work->name)
		job->replaced = generated_files_find_names(job->files, job->names);
	if (work->close) {
		generated_files_free(job->files);
		code_origin_unref(job->origin);
	}
}

static void note_memory(GeneratedCode *code)
{
	Budget *budget = code->codes->load_context->budget;
	size_t bytes = code->files ? generated_files_memory(code->files) : 0;
	if (bytes)
		budget_set(budget, &code->indexes, bytes);
	else
		budget_remove(budget, &code->indexes);
	bytes = 0;
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		bytes += code->names[kind] ? found_names_memory(code->names[kind]) : 0;
	if (bytes)
		budget_set(budget, &code->names_item, bytes);
}

static void finish_job(void *data)
{
	g_autofree GeneratedJob *job = data;
	GeneratedCode *code = job->code;
	code->busy_since = 0;
	code->has_sought_map |= job->work.find_map;
	code->has_map |= code->files && generated_files_have_map(code->files);
	if (job->work.read_dump && code->files && !generated_files_dump(code->files) &&
	    !code->work.dump)
		code->has_dump = false;
	/* The writer names a frame once, so new code at an old address needs a new image. */
	if (job->replaced)
		generated_code_retire_images(code);
	if (!code->busy_since)
		note_memory(code);
	generated_code_start_job(code);
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		g_clear_pointer(&job->images[kind], image_unref);
	g_clear_pointer(&job->work.dump, free_dump_record);
	g_free(job->procfs);
	generated_code_unref(code);
}

void generated_code_start_job(GeneratedCode *code)
{
	static const JobKind kind = { run_job, finish_job };
	GeneratedWork work = code->work;
	if (code->busy_since || !code->files ||
	    !(work.attach || work.find_map || work.dump || work.read_dump || work.name ||
	      work.drop_indexes || work.close))
		return;
	const LoadContext *load_context = code->codes->load_context;
	GeneratedJob *job = g_new(GeneratedJob, 1);
	*job = (GeneratedJob){ g_rc_box_acquire(code), code->origin, code->files,
			       g_strdup(load_context->machine->procfs), .work = work };
	for (size_t i = 0; work.name && i < MEMORY_KINDS; i++) {
		job->images[i] = code->images[i] ? image_ref(code->images[i]) : NULL;
		job->names[i] = code->names[i];
	}
	if (work.close) {
		generated_code_drop_images(code);
		code->origin = NULL;
		code->files = NULL;
	}
	code->work = (GeneratedWork){ 0 };
	code->busy_since = clock_now();
	loader_submit(load_context->loader, &kind, job);
}
