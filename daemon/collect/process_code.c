#include "daemon/collect/process_code.h"

#include "daemon/collect/generated_jobs.h"
#include "daemon/collect/named_image.h"
#include "daemon/collect/python_stubs.h"

Image *process_code_generated(const CodeSources *sources, LiveProcess *process)
{
	const Machine *machine = sources->machine;
	if (!process->generated) {
		GeneratedCode *code = generated_code_new(machine->procfs, process->facts.pid);
		process->generated = named_image_of_generated(code);
		if (machine->replay)
			generated_code_use_map(
				code, machine->replay->open_perf_map(machine->replay->context,
								     process->facts.pid));
		else
			generated_job_attach(sources->loader, code);
	}
	return process->generated;
}

static Mapping add_mapping(const CodeSources *sources, LiveProcess *process,
			   const MapRecord *record, uint64_t time, uint64_t generation)
{
	const Machine *machine = sources->machine;
	Mapping mapping = { .start = record->start,
			    .end = record->end,
			    .offset = record->offset,
			    .time = time,
			    .generation = generation };
	if (generated_code_is_dump(record->file.path) && !machine->replay)
		generated_job_add_dump(
			sources->loader, machine->procfs, record,
			named_image_generated_code(process_code_generated(sources, process)));
	else
		mapping.file = mapped_files_find(sources->files, record);
	if (!mapping.file) {
		process_code_generated(sources, process);
		if (!machine->replay && python_stubs_may_be_in(&process->facts, record))
			mapping.file = mapped_files_add_python_arena(sources->files);
	}
	address_space_map(&process->space, &mapping);
	return mapping;
}

/* The kernel maps the program first and the vDSO last, and only then sets out the arguments. */
static void follow_exec(const CodeSources *sources, LiveProcess *process, const MapRecord *record)
{
	const Machine *machine = sources->machine;
	const char *path = record->file.path;
	if (!process->facts.executable && process->state == PROCESS_KNOWN && path[0] == '/' &&
	    path[1] != '/') {
		char *executable = g_strdup(path);
		proc_path_trim(executable);
		live_process_learn(process, &process->facts.executable, executable);
	}
	if (strcmp(path, "[vdso]") == 0)
		process->in_exec = false;
	if (sources->keep_arguments && !process->facts.arguments && !process->in_exec) {
		/* Here rather than on the loader: a short process would be gone by then. */
		ProcStat stat;
		g_autofree char *arguments = proc_arguments_read(machine->procfs, record->pid);
		if (proc_stat_read(machine->procfs, record->pid, "stat", &stat) &&
		    strcmp(stat.comm, process->comm) == 0)
			live_process_learn(process, &process->facts.arguments,
					   g_steal_pointer(&arguments));
	}
}

void process_code_map(const CodeSources *sources, LiveProcess *process, const MapRecord *record,
		      uint64_t time)
{
	follow_exec(sources, process, record);
	Mapping mapping = add_mapping(sources, process, record, time, process->generation);
	/* Early, while the process and its mounts are still there. */
	if (mapping.file && !sources->machine->replay)
		mapped_file_open(&mapping, record->tid);
}

void process_code_underlay(const CodeSources *sources, LiveProcess *process,
			   const Snapshot *snapshot)
{
	/* What records have told of since then is newer, or the same. */
	g_autoptr(AddressSpace) recorded = address_space_ref(process->space);
	for (guint i = 0; i < snapshot->maps->len; i++) {
		MapRecord *map = &g_array_index(snapshot->maps, MapRecord, i);
		if (!map->file.inode || !address_space_overlaps(recorded, map->start, map->end))
			add_mapping(sources, process, map, snapshot->time, 0);
	}
	for (size_t i = 0; i < recorded->count; i++)
		address_space_map(&process->space, &recorded->mappings[i]);
}
