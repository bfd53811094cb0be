#include "daemon/collect/processes/process_code.h"

GeneratedCode *process_code_generated(const CodeSources *sources, LiveProcess *process)
{
	if (!process->generated) {
		process->generated =
			generated_code_new(sources->generated, process->facts.pid, NULL);
		if (process->ended)
			generated_code_end(process->generated);
	}
	generated_code_attach(process->generated);
	return process->generated;
}

void process_code_inherit(const CodeSources *sources, LiveProcess *child, const LiveProcess *parent,
			  uint64_t generation)
{
	if (!parent->generated || child->generated)
		return;
	child->generated =
		generated_code_new(sources->generated, child->facts.pid, parent->generated);
	child->inherits_code = true;
	child->inherited_generation = generation;
}

bool process_code_share(LiveProcess *process, const LiveProcess *relative)
{
	const AddressSpace *own = process->space;
	if (own->count != relative->space->count || own->overflowed)
		return false;
	for (size_t i = 0; i < own->count; i++)
		if (relative->space->mappings[i].generation ||
		    !mappings_look_alike(&own->mappings[i], &relative->space->mappings[i]))
			return false;
	AddressSpace *shared = address_space_ref(relative->space);
	address_space_unref(process->space);
	process->space = shared;
	return true;
}

/* `beside` may be NULL. */
static MappedFile *file_of_anonymous(const CodeSources *sources, const LiveProcess *process,
				     const MapRecord *record, const MapRecord *beside,
				     uint64_t time)
{
	if (runtime_stubs_may_be_in(process->facts.executable, record->end - record->start))
		return mapped_file_new_stub_arena(sources->files);
	if (beside)
		return mapped_file_new_beside(sources->files, beside, time);
	const Mapping *earlier = address_space_first_in(process->space, record->start, record->end);
	return earlier ? mapped_file_new_over(earlier, time) : NULL;
}

/* The caller owns a reference to its file. */
static Mapping add_mapping(const CodeSources *sources, LiveProcess *process,
			   const MapRecord *record, const MapRecord *beside, MapTime time)
{
	bool is_live = !sources->machine->replay;
	Mapping mapping = { .start = record->start,
			    .end = record->end,
			    .offset = record->offset,
			    .generation = time.after == UINT64_MAX ? process->generation : 0 };
	if (is_live && generated_code_is_dump(record->file.path)) {
		generated_code_add_dump(process_code_generated(sources, process), record);
	} else if (map_is_anonymous(record)) {
		process_code_generated(sources, process);
		if (is_live)
			mapping.file = file_of_anonymous(sources, process, record, beside, time.by);
	} else {
		if (g_str_has_prefix(record->file.path, "/memfd:"))
			process_code_generated(sources, process);
		mapping.file = mapped_file_new(sources->files, record, time);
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
		live_process_set_fact(process, &process->facts.executable, executable);
	}
	if (strcmp(path, "[vdso]") == 0)
		process->in_exec = false;
	if (sources->keep_arguments && !process->facts.arguments && !process->in_exec) {
		/* Here rather than on the loader: a short process would be gone by then. */
		ProcStat stat;
		g_autofree char *arguments = proc_arguments_read(machine->procfs, record->pid);
		if (proc_stat_read(machine->procfs, record->pid, "stat", &stat) &&
		    strcmp(stat.comm, process->comm) == 0)
			live_process_set_fact(process, &process->facts.arguments,
					      g_steal_pointer(&arguments));
	}
}

void process_code_map(const CodeSources *sources, LiveProcess *process, const MapRecord *record,
		      uint64_t time)
{
	follow_exec(sources, process, record);
	Mapping mapping =
		add_mapping(sources, process, record, NULL, (MapTime){ time, UINT64_MAX });
	g_autoptr(MappedFile) file = mapping.file;
	if (!file || sources->machine->replay)
		return;
	mapped_file_prepare(&mapping, (Mapper){ process, record->tid });
	runtime_stacks_expect(sources->runtimes, process, &mapping);
}

void process_code_add_snapshot(const CodeSources *sources, LiveProcess *process,
			       const Snapshot *snapshot)
{
	/* The mappings known from records are as new as the snapshot's, or newer. */
	g_autoptr(AddressSpace) recorded = address_space_ref(process->space);
	MapTime time = { snapshot->time, snapshot->stat.is_fork ? 0 : snapshot->stat.start_time };
	for (guint i = 0; i < snapshot->maps->len; i++) {
		const SnapshotMap *listed = &g_array_index(snapshot->maps, SnapshotMap, i);
		const MapRecord *map = &listed->map;
		if (map->file.inode && address_space_first_in(recorded, map->start, map->end))
			continue;
		Mapping mapping = add_mapping(sources, process, map, listed->beside, time);
		if (mapping.file && runtime_is_likely_in(map->file.path)) {
			mapped_file_prepare(&mapping, (Mapper){ process, process->facts.pid });
			runtime_stacks_expect(sources->runtimes, process, &mapping);
		}
		g_clear_pointer(&mapping.file, mapped_file_unref);
	}
	for (size_t i = 0; i < recorded->count; i++)
		address_space_map(&process->space, &recorded->mappings[i]);
}
