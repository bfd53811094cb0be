#include "daemon/collect/generated_jobs.h"

#include "daemon/collect/file_opener.h"
#include "daemon/collect/proc_files.h"

static void attach(void *code)
{
	generated_code_attach(code);
	generated_code_unref(code);
}

void generated_job_attach(Loader *loader, GeneratedCode *code)
{
	loader_call(loader, attach, generated_code_ref(code));
}

typedef struct {
	GeneratedCode *code;
	char *procfs;
	FileName name;
	FileUse use;
} DumpJob;

static void add_dump(void *data)
{
	DumpJob *job = data;
	int fd = file_opener_open(job->procfs, &job->name, &job->use);
	if (fd >= 0)
		generated_code_add_dump(job->code, fd);
	generated_code_unref(job->code);
	g_free(job->procfs);
	g_free((char *)job->name.path);
	g_free(job);
}

void generated_job_add_dump(Loader *loader, const char *procfs, const MapRecord *dump,
			    GeneratedCode *code)
{
	char *path = g_strdup(dump->file.path);
	proc_path_trim(path);
	DumpJob *job = g_new(DumpJob, 1);
	*job = (DumpJob){ .code = generated_code_ref(code),
			  .procfs = g_strdup(procfs),
			  .name = dump->file,
			  .use = { dump->tid, dump->start, dump->end, dump->offset } };
	job->name.path = path;
	loader_call(loader, add_dump, job);
}
