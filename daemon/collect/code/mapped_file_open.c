/* Ties a mapping to its binary: by what is known of its file's name, or else by a search. */
#include "daemon/collect/clock.h"
#include "daemon/collect/code/mapped_file_parts.h"

enum {
	QUICK_ATTEMPTS = 4
};
#define QUICK_RETRY SECOND
#define SLOW_RETRY (10 * SECOND)

FileUse mapped_file_use(const Mapping *mapping, Mapper mapper)
{
	const Process *facts = &mapper.process->facts;
	const CodeCopy *copy = mapping->file->copy;
	FileUse use = { .pid = facts->pid,
			.tid = mapper.tid,
			.start = copy ? copy->start : mapping->start,
			.end = copy ? copy->end : mapping->end,
			.offset = copy ? copy->offset : mapping->offset,
			.has_parents_mounts = facts->exec_number <= 1 };
	for (size_t i = 0; i < FILE_USE_ANCESTORS && (facts = facts->parent); i++)
		use.ancestors[i] = facts->pid;
	return use;
}

/* Whether the mapping is of the binary last found under its name, if that has not changed since. */
static bool fits_known(const Mapping *mapping)
{
	const MappedFile *file = mapping->file;
	const KnownFile *known = file->known;
	if (file->copy || !known->binary || !known->trust.is_unique ||
	    file->time.by < known->written_at)
		return false;
	const BinaryFacts *facts = binary_facts(known->binary);
	return build_holds_offset(facts->info, mapping->offset) &&
	       !file_may_be_newer(&known->trust, &facts->stamp, file->time.after);
}

/* If a name is unique, one check of its file serves all the mappings that were made before it. */
bool mapped_file_is_open(const Mapping *mapping)
{
	MappedFile *file = mapping->file;
	const KnownFile *known = file->known;
	if ((file->state == FILE_CLOSED || file->state == FILE_FAILED) && fits_known(mapping) &&
	    file->time.by <= MAX(known->found_at, binary_checked_at(known->binary))) {
		file->binary = binary_ref(known->binary);
		file->state = FILE_OPEN;
	}
	return file->state == FILE_OPEN;
}

typedef struct {
	MappedFile *file; /* only for finishing */
	Binary *known;	  /* which `search` points into; may be NULL */
	FileSearch search;
	bool is_early;
	uint64_t started;
	FoundFile found;
	Interpreter *interpreter;
	bool has_runtime_stubs;
} SearchJob;

static void run_search(void *data)
{
	SearchJob *job = data;
	const FileUse *use = &job->search.use;
	job->started = clock_now();
	if (strcmp(job->search.name.path, ARENA_PATH) == 0) {
		job->has_runtime_stubs =
			runtime_stubs_are_in(job->search.procfs, use->tid, use->start, use->end);
		job->found.failure = UNNAMED_NOT_ELF;
	} else {
		job->found = file_search_run(&job->search);
		if (job->found.elf && !job->search.replay)
			job->interpreter = interpreter_recognise(job->found.elf);
	}
}

/*
 * For a file that could not be proved, as when the process is gone, and whose name may be another
 * file's too. It is accepted if the process or its parent led to this same file both before the
 * mapping and after, and no other file has ever been seen under the name.
 */
static bool is_vouched_for(const SearchJob *job)
{
	const KnownFile *known = job->file->known;
	return job->found.route <= ROUTE_PARENT && job->search.use.has_parents_mounts &&
	       !known->has_twins && known->first_found_at < job->file->time.by;
}

static UnnamedReason take_binary(SearchJob *job)
{
	MappedFile *file = job->file;
	const FoundFile *found = &job->found;
	Binary *binary =
		found->elf ? binaries_add(file->files->binaries, found->elf, job->interpreter,
					  found->has_stamp ? &found->stamp : NULL, &job->search.use)
			   : binary_ref(job->known);
	if (!found->elf)
		binary_offer(binary, found->fd, &job->search.use);
	if (file->copy) {
		file->copy->base = found->copy_base;
		file->binary = binary;
		return UNNAMED_UNKNOWN;
	}
	known_file_set_binary(file->known, binary, &found->trust, job->started);
	if (file->time.by < file->known->written_at)
		return UNNAMED_FILE_CHANGED;
	if (found->is_unproven && !is_vouched_for(job))
		return UNNAMED_UNVERIFIED;
	file->binary = binary_ref(binary);
	return UNNAMED_UNKNOWN;
}

static bool is_in_memory_only(const KnownFile *known)
{
	return g_str_has_prefix(known->name.path, "/memfd:");
}

static FileState state_after(const SearchJob *job)
{
	const MappedFile *file = job->file;
	if (file->binary)
		return FILE_OPEN;
	if (job->has_runtime_stubs)
		return FILE_RUNTIME_STUBS;
	/* The code may be yet to be copied. */
	if (file->copy)
		return job->is_early ? FILE_CLOSED : FILE_GENERATED;
	return is_in_memory_only(file->known) || strcmp(file->known->name.path, ARENA_PATH) == 0
		       ? FILE_GENERATED
		       : FILE_FAILED;
}

static void finish_search(void *data)
{
	g_autofree SearchJob *job = data;
	MappedFile *file = job->file;
	KnownFile *known = file->known;
	known->searching_since = 0;
	known->recorded_identity = job->search.name.identity;
	file->files->searches--;
	file->failure = job->found.failure ?: take_binary(job);
	if (job->search.replay || (file->failure == UNNAMED_NOT_ELF && is_in_memory_only(known)))
		known->lasting_failure = file->failure;
	file->state = state_after(job);
	file->failed_tid = job->search.use.tid;
	file->failed_at = job->started;
	file->attempts += file->attempts < QUICK_ATTEMPTS;
	g_clear_pointer(&job->known, binary_unref);
	g_free((char *)job->search.procfs);
	mapped_file_unref(file);
}

static void start_search(const Mapping *mapping, Mapper mapper, bool is_early)
{
	static const JobKind kind = { run_search, finish_search };
	MappedFile *file = mapping->file;
	KnownFile *known = file->known;
	const LoadContext *load_context = file->files->binaries->load_context;
	const BinaryFacts *facts = known->binary ? binary_facts(known->binary) : NULL;
	SearchJob *job = g_new(SearchJob, 1);
	*job = (SearchJob){ .file = mapped_file_ref(file),
			    .known = facts ? binary_ref(known->binary) : NULL,
			    .search = { .replay = load_context->machine->replay,
					.procfs = g_strdup(load_context->machine->procfs),
					.name = known->name,
					.use = mapped_file_use(mapping, mapper),
					.made_after = file->time.after,
					.copy_start = file->copy ? mapping->start : 0,
					.copy_end = file->copy ? mapping->end : 0,
					.known_stamp = facts ? &facts->stamp : NULL,
					.known_build = facts ? facts->info : NULL },
			    .is_early = is_early };
	file->state = FILE_OPENING;
	file->files->searches++;
	known->searching_since = clock_now();
	loader_submit_on(load_context->loader, known->name.device, &kind, job);
}

void mapped_file_prepare(const Mapping *mapping, Mapper mapper)
{
	const MappedFile *file = mapping->file;
	const KnownFile *known = file->known;
	if (mapped_file_is_open(mapping) || known->searching_since || known->lasting_failure ||
	    (fits_known(mapping) && binary_check(known->binary)))
		return;
	if (held_files_have_room(file->files->held, file->files->searches))
		start_search(mapping, mapper, true);
}

static bool is_worth_retrying(const MappedFile *file, uint32_t tid)
{
	if (file->attempts == QUICK_ATTEMPTS)
		return clock_now() >= file->failed_at + SLOW_RETRY;
	return tid != file->failed_tid || clock_now() >= file->failed_at + QUICK_RETRY;
}

bool mapped_file_open(const Mapping *mapping, Mapper mapper)
{
	MappedFile *file = mapping->file;
	const KnownFile *known = file->known;
	if (file->state >= FILE_GENERATED || mapped_file_is_open(mapping))
		return true;
	if (known->lasting_failure) {
		file->failure = known->lasting_failure;
		file->state = is_in_memory_only(known) ? FILE_GENERATED : FILE_FAILED;
		return true;
	}
	if (file->state == FILE_FAILED && !is_worth_retrying(file, mapper.tid))
		return true;
	if (known->searching_since)
		return clock_now() > known->searching_since + LOADING_DEADLINE;
	if (fits_known(mapping) && binary_check(known->binary))
		return binary_is_late(known->binary);
	start_search(mapping, mapper, false);
	return file->state != FILE_OPENING;
}
