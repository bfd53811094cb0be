#include "daemon/collect/code/binary_file.h"

#include "daemon/collect/code/cached_rules.h"
#include "daemon/collect/code/file_match.h"
#include "daemon/collect/processes/root_path.h"
#include "daemon/unwind/compiler.h"
#include "daemon/unwind/debug_frames.h"
#include "libsample/image/function_table.h"
#include "libsample/image/regular_file.h"

#include <unistd.h>

struct BinaryFile {
	ImageInfo info;
	FileStamp stamp;
	bool can_close;
	bool was_touched, was_written;
	bool is_other_build;
	bool lacks_debug_frames;
	int fd; /* -1 while it is closed. `elf` owns it, if there is one */
	ElfFile *elf;
	FunctionTable *functions;
	RuleCompiler *compiler;
	CacheFile *cached_rules; /* NULL without a compiler, or if its pages are not to be kept */
};

BinaryFile *binary_file_new(ElfFile *elf, const FileStamp *stamp, bool holds_runtime)
{
	BinaryFile *file = g_new(BinaryFile, 1);
	*file = (BinaryFile){ .info = *elf_file_info(elf),
			      .stamp = stamp ? *stamp : (FileStamp){ 0 },
			      .can_close = stamp != NULL,
			      .fd = elf_file_fd(elf),
			      .elf = elf };
	file->info.path = g_strdup(file->info.path);
	file->info.holds_runtime = holds_runtime;
	return file;
}

void binary_file_free(BinaryFile *file)
{
	binary_file_close(file);
	binary_file_drop_indexes(file);
	elf_file_unref(file->elf);
	g_free((char *)file->info.path);
	g_free(file);
}

const ImageInfo *binary_file_info(const BinaryFile *file)
{
	return &file->info;
}

bool binary_file_is_held(const BinaryFile *file)
{
	return file->can_close && file->fd >= 0;
}

void binary_file_hold(BinaryFile *file, int fd)
{
	if (file->elf)
		elf_file_set_fd(file->elf, fd);
	else if (file->fd >= 0)
		close(file->fd);
	file->fd = fd;
}

bool binary_file_was_written(const BinaryFile *file)
{
	return file->was_written;
}

size_t binary_file_memory(const BinaryFile *file)
{
	return (file->elf && file->can_close && file->fd < 0 ? elf_file_memory(file->elf) : 0) +
	       (file->functions ? function_table_memory(file->functions) : 0) +
	       (file->compiler ? rule_compiler_size(file->compiler) : 0) +
	       (file->cached_rules ? cache_file_memory(file->cached_rules) : 0);
}

/* Renaming, linking or touching a file changes its stamp too. */
static UnnamedReason check_build(BinaryFile *file, bool was_closed)
{
	FileStamp now = file_stamp_of(file->fd);
	bool untouched = file_stamp_equal(&now, &file->stamp);
	file->was_written |= now.size != file->stamp.size || now.modified != file->stamp.modified;
	/* The images of two read-only file systems can give different files one stamp. */
	if (!untouched || was_closed)
		file->is_other_build |= now.size != file->stamp.size ||
					!file_holds_build(file->fd, &file->info, untouched);
	if (!untouched)
		g_clear_pointer(&file->cached_rules, cache_file_free);
	file->was_touched |= !untouched;
	file->stamp = now;
	return file->is_other_build ? UNNAMED_FILE_CHANGED : UNNAMED_UNKNOWN;
}

UnnamedReason binary_file_open(BinaryFile *file, const char *procfs, const FileUse *use)
{
	if (!file->can_close)
		return UNNAMED_UNKNOWN;
	if (file->is_other_build)
		return UNNAMED_FILE_CHANGED;
	bool was_closed = file->fd < 0;
	if (was_closed) {
		OpenedFile opened = file_opener_reopen(procfs, file->info.path, use, &file->stamp);
		if (opened.fd < 0)
			return opened.failure;
		binary_file_hold(file, opened.fd);
	}
	UnnamedReason failure = check_build(file, was_closed);
	if (failure || file->elf)
		return failure;
	file->elf = elf_file_from_fd(file->fd, file->info.embedded_offset, file->info.path, NULL);
	if (!file->elf)
		file->fd = -1;
	return file->elf ? UNNAMED_UNKNOWN : UNNAMED_READ_FAILED;
}

void binary_file_close(BinaryFile *file)
{
	if (file->can_close)
		binary_file_hold(file, -1);
}

void binary_file_drop_indexes(BinaryFile *file)
{
	g_clear_pointer(&file->compiler, rule_compiler_free);
	g_clear_pointer(&file->cached_rules, cache_file_free);
	g_clear_pointer(&file->functions, function_table_free);
	if (file->can_close && file->fd < 0)
		g_clear_pointer(&file->elf, elf_file_unref);
}

typedef struct {
	const char *procfs;
	uint32_t id;
} Root;

static int open_in_root(void *context, const char *path)
{
	const Root *root = context;
	int handle = root_path_open(root->procfs, root->id, path);
	if (handle < 0)
		return -1;
	int fd = regular_file_reopen(handle, path, NULL);
	close(handle);
	return fd;
}

/*
 * The rules serve every process that maps the file. So if the file is visible in our own root, its
 * debug file is sought there, and never in a root that a user made.
 */
static GBytes *read_debug_frames(const BinaryFile *file, const char *procfs, const FileUse *use)
{
	Root root = { "/proc", getpid() };
	if (file->can_close) {
		int ours = root_path_open(root.procfs, root.id, file->info.path);
		FileStamp stamp = ours < 0 ? (FileStamp){ 0 } : file_stamp_of(ours);
		if (ours >= 0)
			close(ours);
		if (!file_stamp_same_file(&stamp, &file->stamp))
			root = (Root){ procfs, use->tid };
	}
	return debug_frames_read(file->elf, file->info.path, open_in_root, &root);
}

static void start_compiler(BinaryFile *file, const FileUse *use, const RuleRequest *request)
{
	file->compiler = rule_compiler_new(file->elf);
	g_autoptr(GBytes) frames =
		file->lacks_debug_frames ? NULL : read_debug_frames(file, request->procfs, use);
	file->lacks_debug_frames = !frames;
	rule_compiler_use_debug_frames(file->compiler, frames);
	/*
	 * If the stamp has changed, the headers that we read may be older than it, so skip the
	 * cache.
	 */
	if (request->cache && file->can_close && !file->was_touched)
		file->cached_rules = cached_rules_find(request->cache, request->procfs, file->elf,
						       &file->stamp, frames);
}

static RulePage *get_page(BinaryFile *file, uint64_t number)
{
	if (!file->cached_rules || number & RULE_TEXT_FLAG)
		return rule_compiler_compile(file->compiler, number);
	RulePage *page = cached_rules_read(file->cached_rules, number);
	if (page)
		return page;
	page = rule_compiler_compile(file->compiler, number);
	FileStamp now = file_stamp_of(file->fd);
	if (file_stamp_equal(&now, &file->stamp) && !elf_file_has_failed(file->elf))
		cache_file_add(file->cached_rules, number, page, page->size);
	return page;
}

void binary_file_get_rules(BinaryFile *file, const FileUse *use, const RuleRequest *request,
			   GArray *pages)
{
	if (!file->compiler)
		start_compiler(file, use, request);
	g_autoptr(GArray) earlier =
		file->cached_rules && request->spare_room
			? cache_file_list(file->cached_rules, request->spare_room)
			: NULL;
	for (guint i = 0; i < request->numbers->len; i++) {
		uint64_t number = g_array_index(request->numbers, uint64_t, i);
		g_array_append_vals(pages, &(NumberedPage){ number, get_page(file, number) }, 1);
	}
	for (guint i = 0; earlier && i < earlier->len; i++) {
		uint64_t number = g_array_index(earlier, uint64_t, i);
		NumberedPage page = { number, cached_rules_read(file->cached_rules, number) };
		if (page.rules)
			g_array_append_val(pages, page);
	}
	if (file->cached_rules)
		cache_file_close(file->cached_rules);
}

/* The names go into `texts`. */
static void find_functions(BinaryFile *file, const GArray *offsets, Function *functions,
			   GStringChunk *texts)
{
	const uint64_t *at = (const uint64_t *)offsets->data;
	if (!file->functions)
		file->functions = function_table_new(file->elf);
	function_table_expect(file->functions, at, offsets->len);
	Function found = { 0 };
	for (guint i = 0; i < offsets->len; i++) {
		if (at[i] - found.start >= found.size) {
			if (!function_table_find(file->functions, at[i], &found))
				found = (Function){ 0 };
			if (found.name)
				found.name = g_string_chunk_insert(texts, found.name);
			else
				found.unnamed = UNNAMED_NO_SYMBOL;
		}
		functions[i] = found;
	}
}

void binary_file_find_names(BinaryFile *file, UnnamedReason failure, FoundNames *names)
{
	g_autoptr(GArray) offsets = found_names_offsets(names, false);
	g_autofree Function *functions = g_new0(Function, offsets->len);
	g_autoptr(GStringChunk) texts = g_string_chunk_new(16 << 10);
	if (!failure && offsets->len) {
		find_functions(file, offsets, functions, texts);
		/* It may have been overwritten while it was read. */
		failure = file->can_close ? check_build(file, false) : UNNAMED_UNKNOWN;
	}
	for (guint i = 0; i < offsets->len; i++)
		found_names_answer(names, g_array_index(offsets, uint64_t, i),
				   failure ? &(Function){ .unnamed = failure } : &functions[i]);
	found_names_publish(names);
}
