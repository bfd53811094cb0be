#include "tools/debuginfo/search.h"

#include "libsample/image/cursor.h"
#include "libsample/image/identity.h"
#include "tools/debuginfo/debuginfod.h"
#include "tools/debuginfo/places.h"

#include <zlib.h>

enum {
	MOST_NOTES = 5 /* after an upgrade, there would be one for every library */
};

struct Search {
	DebugOptions options;
	GArray *sources;
	Debuginfod *servers;
	GPtrArray *notes; /* ends in NULL */
};

/* One file being looked for. */
typedef struct {
	const ImageInfo *image;
	bool debug;
	bool has_checksum; /* without a build-id, only the binary's debuglink knows its debug file
			    */
	uint32_t checksum;
	ElfFile *found;
	ElfFile *symbols_only; /* the right build, but without DWARF */
	char *other_build;     /* the path of the first that was refused */
} Quest;

static void quest_clear(Quest *quest)
{
	elf_file_unref(quest->found);
	elf_file_unref(quest->symbols_only);
	g_free(quest->other_build);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Quest, quest_clear)

Search *search_new(const DebugOptions *options, GError **error)
{
	Search *search = g_new0(Search, 1);
	search->sources = g_array_new(FALSE, FALSE, sizeof(FileSource));
	search->servers = debuginfod_new();
	search->notes = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(search->notes, NULL);
	if (!debug_options_copy(options, &search->options, error))
		g_clear_pointer(&search, search_free);
	return search;
}

void search_free(Search *search)
{
	for (size_t i = 0; i < search->sources->len; i++) {
		const FileSource *source = &g_array_index(search->sources, FileSource, i);
		if (source->release)
			source->release(source->data);
	}
	g_array_unref(search->sources);
	debug_options_clear(&search->options);
	debuginfod_free(search->servers);
	g_ptr_array_unref(search->notes);
	g_free(search);
}

void search_add_source(Search *search, const FileSource *source)
{
	g_array_append_vals(search->sources, source, 1);
}

void search_note(Search *search, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *words = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *note = g_strconcat(words, ".", NULL);
	size_t count = search->notes->len - 1;
	if (count > MOST_NOTES || g_strv_contains(search_notes(search), note))
		return;
	g_ptr_array_insert(
		search->notes, count,
		g_strdup(count < MOST_NOTES ? note : "More files have faults like these."));
}

const char *const *search_notes(const Search *search)
{
	return (const char *const *)search->notes->pdata;
}

bool has_dwarf(const ElfFile *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* When files have no more in common, that is all that dwz puts in the one they share. */
static bool is_only_strings(const ElfFile *file)
{
	return elf_file_type(file) == ET_REL && elf_file_section(file, ".debug_str");
}

static bool has_code(const ElfFile *file)
{
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++)
		if ((sections[i].flags & SHF_EXECINSTR) && sections[i].type == SHT_NOBITS)
			return false;
	return true;
}

static uint32_t checksum_of(const ElfFile *file)
{
	uint8_t block[64 << 10];
	uint32_t checksum = 0;
	uint64_t offset = 0;
	for (size_t size; (size = elf_file_read_some(file, offset, block, sizeof block));
	     offset += size)
		checksum = crc32(checksum, block, size);
	return checksum;
}

/* Takes `file`, which may be NULL. False when it is another build. */
static bool consider(Quest *quest, ElfFile *file)
{
	g_autoptr(ElfFile) candidate = file;
	if (!file)
		return true;
	if (!identity_equal(&elf_file_info(file)->identity, &quest->image->identity) &&
	    !(quest->has_checksum && checksum_of(file) == quest->checksum))
		return false;
	if (quest->debug ? has_dwarf(file) || is_only_strings(file) : has_code(file))
		quest->found = g_steal_pointer(&candidate);
	else if (!quest->symbols_only && elf_file_section(file, ".symtab"))
		quest->symbols_only = g_steal_pointer(&candidate);
	return true;
}

static void try_path(Quest *quest, const char *path)
{
	ElfFile *file = elf_file_open(path, 0, NULL);
	if (!file && quest->image->embedded_offset)
		file = elf_file_open(path, quest->image->embedded_offset, NULL);
	if (!consider(quest, file) && !quest->other_build)
		quest->other_build = g_strdup(path);
}

/* Takes `places`. */
static void try_local(Search *search, Quest *quest, GPtrArray *places)
{
	for (size_t i = 0; i < search->sources->len && !quest->found; i++) {
		const FileSource *source = &g_array_index(search->sources, FileSource, i);
		int fd = source->open(source->data, &quest->image->identity, quest->debug);
		if (fd >= 0)
			consider(quest, elf_file_from_fd(fd, 0, quest->image->path, NULL));
	}
	for (size_t i = 0; i < places->len && !quest->found; i++)
		try_path(quest, places->pdata[i]);
	g_ptr_array_unref(places);
}

static void try_servers(Search *search, Quest *quest)
{
	if (quest->found || !search->servers || quest->image->identity.kind != IDENTITY_BUILD_ID)
		return;
	g_autoptr(GError) error = NULL;
	g_autofree char *path =
		debuginfod_fetch(search->servers, &quest->image->identity, quest->debug, &error);
	if (path)
		try_path(quest, path);
	else if (error)
		search_note(search, "%s", error->message);
}

ElfFile *search_binary(Search *search, const ImageInfo *image, bool may_download, GError **error)
{
	g_auto(Quest) quest = { .image = image };
	if (image->kind == IMAGE_VDSO)
		consider(&quest, elf_file_own_vdso(NULL));
	try_local(search, &quest, places_of_binary(&search->options, image));
	if (may_download) {
		/* A kernel is not packaged as an ELF, but its debug file holds the code. */
		quest.debug = image->kind == IMAGE_KERNEL;
		try_servers(search, &quest);
	}
	if (quest.found)
		return g_steal_pointer(&quest.found);

	const char *option =
		image->kind == IMAGE_KERNEL ? "--vmlinux" : "--symbol-path or --sysroot";
	if (quest.other_build)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "%s is not the build that was recorded\nGive that one with %s.",
			    quest.other_build, option);
	else
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "cannot find %s\nGive it with %s.", image->path, option);
	return NULL;
}

/* A section that names another file, and then tells how to know it. */
typedef struct {
	char bytes[PATH_MAX + IDENTITY_MAX_SIZE];
	const char *path; /* NULL when there is none */
	Cursor rest;
} Link;

static void read_link(const ElfFile *file, const char *name, Link *link)
{
	const ElfSection *section = file ? elf_file_section(file, name) : NULL;
	link->path = NULL;
	if (section && section->size <= sizeof link->bytes &&
	    elf_file_read(file, section->offset, link->bytes, section->size)) {
		link->rest = cursor_over(link->bytes, section->size);
		link->path = cursor_string(&link->rest);
	}
}

/* A file given by name is tried for every image, so it is no news that it is not this one's. */
static bool is_meant_for(const Search *search, const char *path, const ImageInfo *image)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *image_name = g_path_get_basename(image->path);
	return g_str_has_prefix(name, image_name) ||
	       !g_strv_contains((const char *const *)search->options.symbol_paths, path);
}

ElfFile *search_debug_file(Search *search, const ImageInfo *image, ElfFile *binary)
{
	g_auto(Quest) quest = { .image = image, .debug = true };
	if (binary)
		consider(&quest, elf_file_ref(binary));

	Link link;
	read_link(binary, ".gnu_debuglink", &link);
	if (link.path && image->identity.kind != IDENTITY_BUILD_ID) {
		cursor_skip(&link.rest, cursor_left(&link.rest) - sizeof quest.checksum);
		quest.checksum = cursor_u32(&link.rest);
		quest.has_checksum = !link.rest.failed;
	}
	try_local(search, &quest, places_of_debug_file(&search->options, image, link.path));
	/* A kernel's is hundreds of megabytes: too much for every report to wait for. */
	if (image->kind != IMAGE_KERNEL)
		try_servers(search, &quest);

	if (!quest.found && quest.other_build && is_meant_for(search, quest.other_build, image))
		search_note(search, "%s is not from the build that was recorded, so it is not used",
			    quest.other_build);
	return quest.found ? g_steal_pointer(&quest.found) : g_steal_pointer(&quest.symbols_only);
}

ElfFile *search_shared_file(Search *search, const ElfFile *debug_file)
{
	Link link;
	read_link(debug_file, ".gnu_debugaltlink", &link);
	if (!link.path || cursor_left(&link.rest) == 0 ||
	    cursor_left(&link.rest) > IDENTITY_MAX_SIZE)
		return NULL;
	ImageInfo shared = { .path = link.path,
			     .identity = { IDENTITY_BUILD_ID, cursor_left(&link.rest), { 0 } } };
	memcpy(shared.identity.bytes, link.rest.at, shared.identity.size);

	const char *from = elf_file_info(debug_file)->path;
	g_auto(Quest) quest = { .image = &shared, .debug = true };
	try_local(search, &quest,
		  places_of_shared_file(&search->options, &shared.identity, from, link.path));
	try_servers(search, &quest);
	if (!quest.found)
		search_note(search, "%s, which holds part of the debug info of %s, was not found",
			    link.path, from);
	return g_steal_pointer(&quest.found);
}
