#include "daemon/collect/mapped_file.h"

#include "daemon/collect/binary.h"
#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"
#include "daemon/collect/python_stubs.h"

enum {
	MAX_UNUSED_FILES = 512,
	QUICK_ATTEMPTS = 4, /* after which a file that will not open is tried once a second */
};
#define UNUSED_FILE_AGE (30 * SECOND)
#define SAME_THREAD_DELAY (10 * SECOND)
#define ANY_OFFSET UINT64_MAX
#define ARENA_PATH "//anon"

typedef enum {
	FILE_CLOSED,
	FILE_OPENING,
	FILE_OPEN,
	FILE_UNREACHABLE, /* through another process, it may yet open */
	FILE_NOT_ELF,
	FILE_PYTHON_STUBS,
} FileState;

struct MappedFile {
	FileName name;
	uint64_t key_offset; /* ANY_OFFSET, but for the second and later ELFs of an archive */
	uint64_t first_offset;
	MappedFiles *files;
	FileState state;
	Binary *binary;
	uint32_t id;
	uint64_t embedded_offset;
	uint64_t written_at;
	Image *nameless; /* made when first needed */

	unsigned attempts;
	uint32_t failed_tid;
	uint64_t failed_at;

	unsigned references;
	GList unused_link;
	uint64_t unused_since;
};

struct MappedFiles {
	const Machine *machine;
	RuleCache rules;
	GHashTable *current; /* a file that was written to leaves this, and lives on while mapped */
	GQueue unused;
	uint32_t last_id;
};

static guint hash_file(const void *data)
{
	const MappedFile *file = data;
	return g_str_hash(file->name.path) + (guint)(file->name.inode * 31 + file->key_offset);
}

/* /proc does not give the generation. While we hold the file, its inode cannot be reused. */
static gboolean files_equal(const void *left, const void *right)
{
	const MappedFile *a = left, *b = right;
	return a->name.device == b->name.device && a->name.inode == b->name.inode &&
	       a->key_offset == b->key_offset && strcmp(a->name.path, b->name.path) == 0 &&
	       a->name.identity.size == b->name.identity.size &&
	       memcmp(a->name.identity.bytes, b->name.identity.bytes, a->name.identity.size) == 0;
}

MappedFiles *mapped_files_new(const Machine *machine, Loader *loader)
{
	MappedFiles *files = g_new0(MappedFiles, 1);
	files->machine = machine;
	files->rules.loader = loader;
	files->current = g_hash_table_new(hash_file, files_equal);
	return files;
}

static void drop_oldest_unused(MappedFiles *files)
{
	MappedFile *file = g_queue_pop_head_link(&files->unused)->data;
	if (g_hash_table_lookup(files->current, file) == file)
		g_hash_table_remove(files->current, file);
	if (file->binary)
		binary_free(file->binary, &files->rules);
	g_clear_pointer(&file->nameless, image_unref);
	g_free((char *)file->name.path);
	g_free(file);
}

void mapped_files_free(MappedFiles *files)
{
	while (files->unused.length)
		drop_oldest_unused(files);
	g_hash_table_unref(files->current);
	g_free(files);
}

void mapped_files_expire(MappedFiles *files, uint64_t now)
{
	for (MappedFile *file; (file = g_queue_peek_head(&files->unused));) {
		if (files->unused.length <= MAX_UNUSED_FILES &&
		    now < file->unused_since + UNUSED_FILE_AGE)
			break;
		drop_oldest_unused(files);
	}
}

void mapped_file_ref(MappedFile *file)
{
	if (file->references++ == 0)
		g_queue_unlink(&file->files->unused, &file->unused_link);
}

void mapped_file_unref(MappedFile *file)
{
	if (--file->references)
		return;
	file->unused_since = clock_now();
	g_queue_push_tail_link(&file->files->unused, &file->unused_link);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon",    "[anon",	       "[heap]", "[stack",
						"/dev/zero", "/anon_hugepage", "/SYSV" };
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return !*path;
}

static MappedFile *add_unused(const MappedFile *key)
{
	MappedFile *file = g_memdup2(key, sizeof *key);
	file->name.path = g_strdup(key->name.path);
	file->unused_link.data = file;
	file->references = 1;
	mapped_file_unref(file);
	return file;
}

static MappedFile *find_or_add(MappedFiles *files, const MappedFile *key)
{
	MappedFile *file = g_hash_table_lookup(files->current, key);
	bool stale = file && (file->binary ? binary_has_changed(file->binary)
					   : file->name.generation != key->name.generation);
	if (file && !stale)
		return file;
	file = add_unused(key);
	g_hash_table_add(files->current, file);
	return file;
}

MappedFile *mapped_files_add_python_arena(MappedFiles *files)
{
	return add_unused(&(MappedFile){ .name.path = ARENA_PATH, .files = files });
}

MappedFile *mapped_files_find(MappedFiles *files, const MapRecord *map)
{
	if (is_anonymous(map->file.path))
		return NULL;
	/* A 32-bit process has another vDSO than ours. */
	bool small_vdso = strcmp(map->file.path, "[vdso]") == 0 && map->end <= UINT32_MAX;
	g_autofree char *path = g_strdup(small_vdso ? "[vdso32]" : map->file.path);
	proc_path_trim(path);
	MappedFile key = { .name = map->file,
			   .key_offset = ANY_OFFSET,
			   .first_offset = map->offset,
			   .files = files };
	key.name.path = path;

	MappedFile *file = find_or_add(files, &key);
	if (file->first_offset == map->offset || mapped_file_is_generated(file) ||
	    (file->state == FILE_OPEN && file->embedded_offset == 0))
		return file;
	key.key_offset = map->offset;
	return find_or_add(files, &key);
}

typedef struct {
	MappedFile *file; /* only for finishing */
	Machine machine;
	char *procfs;
	FileName name;
	FileUse use;
	FileState state;
	Binary *binary;
} OpenJob;

static ElfFile *open_elf(OpenJob *job)
{
	const Replay *replay = job->machine.replay;
	FileName *name = &job->name;
	if (replay)
		return replay->open_binary(replay->context, name->path, name->inode,
					   job->use.offset, &name->identity);
	if (name->path[0] != '/')
		return strcmp(name->path, "[vdso]") == 0 ? elf_file_own_vdso(NULL) : NULL;
	int fd = file_opener_open(job->procfs, name, &job->use);
	if (fd >= 0)
		return elf_file_from_mapping(fd, job->use.offset, name->path, NULL);
	job->state = FILE_UNREACHABLE;
	return NULL;
}

static void run_open(void *data)
{
	OpenJob *job = data;
	ElfFile *elf = NULL;
	if (!is_anonymous(job->name.path))
		elf = open_elf(job);
	else if (python_stubs_are_in(job->procfs, &job->use))
		job->state = FILE_PYTHON_STUBS;
	if (elf) {
		job->binary = binary_new(elf);
		job->state = FILE_OPEN;
	}
}

static Image *nameless_image(const FileName *name)
{
	ImageInfo info = { .kind = g_str_has_prefix(name->path, "[vdso") ? IMAGE_VDSO : IMAGE_USER,
			   .path = name->path,
			   .identity = name->identity };
	return image_new(&info, NULL, NULL);
}

static void finish_open(void *data)
{
	OpenJob *job = data;
	MappedFile *file = job->file;
	file->state = job->state;
	file->binary = job->binary;
	if (file->binary) {
		file->id = ++file->files->last_id;
		file->embedded_offset = binary_image(file->binary)->info.embedded_offset;
		file->written_at = job->machine.replay ? 0 : binary_written_at(file->binary);
	} else if (!file->nameless) {
		file->nameless = nameless_image(&job->name);
	}
	file->failed_tid = job->use.tid;
	file->failed_at = clock_now();
	file->attempts++;
	mapped_file_unref(file);
	g_free((char *)job->name.path);
	g_free(job->procfs);
	g_free(job);
}

static bool is_worth_retrying(const MappedFile *file, uint32_t tid)
{
	uint64_t delay = file->attempts < QUICK_ATTEMPTS ? 0 : SECOND;
	return clock_now() >=
	       file->failed_at + (tid == file->failed_tid ? SAME_THREAD_DELAY : delay);
}

bool mapped_file_open(const Mapping *mapping, uint32_t tid)
{
	static const JobKind kind = { run_open, finish_open };
	MappedFile *file = mapping->file;
	if (file->state == FILE_CLOSED ||
	    (file->state == FILE_UNREACHABLE && is_worth_retrying(file, tid))) {
		const Machine *machine = file->files->machine;
		OpenJob *job = g_new(OpenJob, 1);
		*job = (OpenJob){ .file = file,
				  .machine = *machine,
				  .procfs = g_strdup(machine->procfs),
				  .name = file->name,
				  .use = { tid, mapping->start, mapping->end, file->first_offset },
				  .state = FILE_NOT_ELF };
		job->name.path = g_strdup(file->name.path);
		file->state = FILE_OPENING;
		mapped_file_ref(file);
		loader_submit(file->files->rules.loader, &kind, job);
	}
	return file->state != FILE_OPENING;
}

bool mapped_file_is_generated(const MappedFile *file)
{
	return file->state > FILE_OPEN && (g_str_has_prefix(file->name.path, "/memfd:") ||
					   strcmp(file->name.path, ARENA_PATH) == 0);
}

bool mapped_file_holds_python_stubs(const MappedFile *file)
{
	return file->state == FILE_PYTHON_STUBS;
}

uint32_t mapped_file_id(const Mapping *mapping, uint64_t *offset)
{
	const MappedFile *file = mapping->file;
	/* What was written over a file after it was mapped is another build. */
	if (file->state != FILE_OPEN || mapping->time < file->written_at)
		return 0;
	*offset = mapping->offset - file->embedded_offset;
	return file->id;
}

Frame mapped_file_frame(const Mapping *mapping, uint64_t address)
{
	MappedFile *file = mapping->file;
	uint64_t offset = mapping->offset;
	bool open = mapped_file_id(mapping, &offset);
	if (!open && !file->nameless)
		file->nameless = nameless_image(&file->name);
	return (Frame){ .image = open ? binary_image(file->binary) : file->nameless,
			.offset = offset + (address - mapping->start) };
}

Code mapped_file_code(const Mapping *mapping, uint64_t address)
{
	Code code = { .kind = mapped_file_holds_python_stubs(mapping->file) ? CODE_PYTHON_STUBS
									    : CODE_WITHOUT_RULES };
	if (!mapped_file_id(mapping, &code.file_offset))
		return code;
	code.file_offset += address - mapping->start;
	code.page = binary_rules(mapping->file->binary, &mapping->file->files->rules,
				 rule_page_number(code.file_offset));
	code.kind = code.page ? CODE_HAS_RULES : CODE_NOT_LOADED;
	return code;
}
