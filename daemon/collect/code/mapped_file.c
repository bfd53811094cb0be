#include "daemon/collect/code/mapped_file.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/code/known_file.h"
#include "daemon/collect/proc_files.h"

enum {
	QUICK_ATTEMPTS = 4,
	/* A JIT that got the addresses of a closed library remaps them for ever. */
	MAX_REMAPPINGS = 8,
};
#define QUICK_RETRY SECOND
#define SLOW_RETRY (10 * SECOND)
#define ARENA_PATH "//anon"

typedef enum {
	FILE_CLOSED,
	FILE_OPENING,
	FILE_OPEN,
	FILE_FAILED, /* later, or through another process, it may yet open */
	FILE_GENERATED,
	FILE_RUNTIME_STUBS,
} FileState;

/* Of anonymous memory that may hold a copy of a file's code. */
typedef struct {
	uint64_t start, end, offset; /* of a mapping of that file, which may be gone */
	uint64_t base;		     /* once open, the address of offset 0 in the copy */
	unsigned remappings;
} Copy;

struct MappedFile {
	MappedFiles *files;
	KnownFile *known;
	Binary *binary;
	Copy *copy; /* NULL for a mapping of the file itself */
	MapTime time;
	uint64_t failed_at;
	uint32_t failed_tid;
	uint32_t references;
	uint8_t state, failure, attempts;
};

struct MappedFiles {
	Binaries *binaries;
	const HeldFiles *held;
	KnownFiles known;
	size_t searches;
};

MappedFiles *mapped_files_new(Binaries *binaries, const HeldFiles *held)
{
	MappedFiles *files = g_new(MappedFiles, 1);
	*files = (MappedFiles){ .binaries = binaries, .held = held };
	return files;
}

void mapped_files_free(MappedFiles *files)
{
	known_files_clear(&files->known);
	g_free(files);
}

/* Owns the reference to `known` from now on. */
static MappedFile *allocate(MappedFiles *files, KnownFile *known, MapTime time)
{
	MappedFile *file = g_new(MappedFile, 1);
	*file = (MappedFile){ .files = files, .known = known, .time = time, .references = 1 };
	return file;
}

MappedFile *mapped_file_new(MappedFiles *files, const MapRecord *map, MapTime time)
{
	/* A 32-bit process has another vDSO than ours. */
	bool small_vdso = strcmp(map->file.path, "[vdso]") == 0 && map->end <= UINT32_MAX;
	g_autofree char *path = g_strdup(small_vdso ? "[vdso32]" : map->file.path);
	proc_path_trim(path);
	FileName name = map->file;
	name.path = path;
	return allocate(files, known_files_find(&files->known, &name), time);
}

MappedFile *mapped_file_new_beside(MappedFiles *files, const MapRecord *beside, uint64_t time)
{
	MappedFile *file = mapped_file_new(files, beside, (MapTime){ time, UINT64_MAX });
	file->copy = g_new(Copy, 1);
	*file->copy =
		(Copy){ .start = beside->start, .end = beside->end, .offset = beside->offset };
	return file;
}

MappedFile *mapped_file_new_over(const Mapping *earlier, uint64_t time)
{
	const MappedFile *before = earlier->file;
	if (!before || !before->known->name.inode || mapped_file_is_generated(before))
		return NULL;
	Copy copy = before->copy
			    ? *before->copy
			    : (Copy){ earlier->start, earlier->end, .offset = earlier->offset };
	copy.remappings = before->binary ? 0 : copy.remappings + 1;
	if (copy.remappings > MAX_REMAPPINGS)
		return NULL;
	MappedFile *file = allocate(before->files, known_file_ref(before->known),
				    (MapTime){ time, UINT64_MAX });
	file->copy = g_memdup2(&copy, sizeof copy);
	return file;
}

MappedFile *mapped_file_new_stub_arena(MappedFiles *files)
{
	return mapped_file_new(files, &(MapRecord){ .file.path = ARENA_PATH }, (MapTime){ 0 });
}

MappedFile *mapped_file_ref(MappedFile *file)
{
	file->references++;
	return file;
}

void mapped_file_unref(MappedFile *file)
{
	if (--file->references)
		return;
	g_clear_pointer(&file->binary, binary_unref);
	known_file_unref(file->known);
	g_free(file->copy);
	g_free(file);
}

size_t mapped_file_memory(void)
{
	return sizeof(MappedFile);
}

bool mappings_look_alike(const Mapping *a, const Mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       (a->file ? b->file && a->file->known == b->file->known : !b->file);
}

static FileUse use_of(const Mapping *mapping, Mapper mapper)
{
	const Process *facts = &mapper.process->facts;
	const Copy *copy = mapping->file->copy;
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

/* One look serves all the mappings of a unique name that were made before it. */
static bool is_open(const Mapping *mapping)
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
 * The process is gone, and its file's name may be another's too. Its parent's word is taken if that
 * has led to this one file both before the mapping and after, and no twin has ever been seen.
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
	const Loading *loading = file->files->binaries->loading;
	const BinaryFacts *facts = known->binary ? binary_facts(known->binary) : NULL;
	SearchJob *job = g_new(SearchJob, 1);
	*job = (SearchJob){ .file = mapped_file_ref(file),
			    .known = facts ? binary_ref(known->binary) : NULL,
			    .search = { .replay = loading->machine->replay,
					.procfs = g_strdup(loading->machine->procfs),
					.name = known->name,
					.use = use_of(mapping, mapper),
					.made_after = file->time.after,
					.copy_start = file->copy ? mapping->start : 0,
					.copy_end = file->copy ? mapping->end : 0,
					.known_stamp = facts ? &facts->stamp : NULL,
					.known_build = facts ? facts->info : NULL },
			    .is_early = is_early };
	file->state = FILE_OPENING;
	file->files->searches++;
	known->searching_since = clock_now();
	loader_submit_on(loading->loader, known->name.device, &kind, job);
}

void mapped_file_prepare(const Mapping *mapping, Mapper mapper)
{
	const MappedFile *file = mapping->file;
	const KnownFile *known = file->known;
	if (is_open(mapping) || known->searching_since || known->lasting_failure ||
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
	if (file->state >= FILE_GENERATED || is_open(mapping))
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

bool mapped_file_is_generated(const MappedFile *file)
{
	return file->state >= FILE_GENERATED;
}

bool mapped_file_holds_runtime_stubs(const MappedFile *file)
{
	return file->state == FILE_RUNTIME_STUBS;
}

uint32_t mapped_file_id(const Mapping *mapping, uint64_t *offset)
{
	const MappedFile *file = mapping->file;
	if (!is_open(mapping))
		return 0;
	const BinaryFacts *facts = binary_facts(file->binary);
	*offset = file->copy ? mapping->start - file->copy->base
			     : mapping->offset - facts->info->embedded_offset;
	return facts->id;
}

bool mapped_file_is_pending(const Mapping *mapping)
{
	return !is_open(mapping) && mapping->file->state <= FILE_OPENING;
}

const Interpreter *mapped_file_interpreter(const Mapping *mapping, uint64_t *bias)
{
	uint64_t offset;
	if (!mapped_file_id(mapping, &offset))
		return NULL;
	const BinaryFacts *facts = binary_facts(mapping->file->binary);
	for (size_t i = 0; facts->interpreter && i < facts->info->segment_count; i++) {
		const Segment *segment = &facts->info->segments[i];
		*bias = mapping->start - offset - (segment->address - segment->offset);
		if (offset < segment->offset + segment->size &&
		    segment->offset < offset + (mapping->end - mapping->start))
			return facts->interpreter;
	}
	return NULL;
}

void mapped_file_place(const Mapping *mapping, Mapper mapper, uint64_t now, Frame *frames,
		       size_t count)
{
	MappedFile *file = mapping->file;
	uint64_t offset = file->copy ? 0 : mapping->offset;
	Image *image = mapped_file_id(mapping, &offset)
			       ? binary_image(file->binary, now)
			       : known_file_nameless(file->known, file->state == FILE_FAILED
									  ? file->failure
									  : UNNAMED_FILE_SLOW);
	for (size_t i = 0; i < count; i++) {
		frames[i].image = image;
		frames[i].offset += offset - mapping->start;
	}
	if (file->binary && binary_ask(file->binary, frames, count)) {
		FileUse use = use_of(mapping, mapper);
		binary_read_through(file->binary, &use);
	}
}

Code mapped_file_code(const Mapping *mapping, Mapper mapper, uint64_t address, PageNumber *page_of)
{
	const MappedFile *file = mapping->file;
	if (mapped_file_is_generated(file))
		return (Code){ .kind = mapped_file_holds_runtime_stubs(file) ? CODE_RUNTIME_STUBS
									     : CODE_WITHOUT_RULES };
	Code code = { .kind = CODE_NOT_LOADED };
	if (!mapped_file_id(mapping, &code.file_offset))
		return file->state == FILE_FAILED
			       ? (Code){ .kind = CODE_WITHOUT_RULES, .cut = CUT_FILE_UNREADABLE }
			       : (Code){ .kind = CODE_NOT_LOADED, .cut = CUT_FILE_SLOW };
	code.file_offset += address - mapping->start;
	uint64_t number = page_of(code.file_offset);
	code.page = binary_rules(file->binary, number, &code.cut);
	if (!code.page && !code.cut) {
		FileUse use = use_of(mapping, mapper);
		binary_read_through(file->binary, &use);
		/* A replay has them at once. */
		code.page = binary_rules(file->binary, number, &code.cut);
	}
	code.kind = code.page ? CODE_HAS_RULES : CODE_NOT_LOADED;
	return code;
}
