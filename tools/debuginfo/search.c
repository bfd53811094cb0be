#include "tools/debuginfo/search.h"

#include "libsample/image/cursor.h"
#include "libsample/image/identity.h"
#include "tools/debuginfo/debuginfod.h"
#include "tools/debuginfo/other_roots.h"
#include "tools/debuginfo/places.h"
#include "tools/debuginfo/wanted_file.h"

enum {
	MOST_NOTES = 5 /* after an upgrade, there would be one for every library */
};

struct Search {
	DebugOptions options;
	GArray *sources;
	Debuginfod *servers;
	TimedOpener *opener;
	OtherRoots roots;
	GPtrArray *notes; /* ends in NULL */
};

Search *search_new(const DebugOptions *options, GError **error)
{
	Search *search = g_new0(Search, 1);
	search->sources = g_array_new(FALSE, FALSE, sizeof(FileSource));
	if (!options || !options->no_downloads)
		search->servers =
			debuginfod_new(options ? options->progress : (DownloadProgress){ 0 });
	search->opener = timed_opener_new(NULL);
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
	timed_opener_free(search->opener);
	other_roots_clear(&search->roots);
	g_ptr_array_unref(search->notes);
	g_free(search);
}

void search_add_source(Search *search, const FileSource *source)
{
	g_array_append_vals(search->sources, source, 1);
}

TimedOpener *search_opener(const Search *search)
{
	return search->opener;
}

void search_note(Search *search, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *words = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *note = g_strconcat(words, ".", NULL);
	size_t count = search->notes->len - 1;
	if (count > MOST_NOTES || g_strv_contains((const char *const *)search->notes->pdata, note))
		return;
	g_ptr_array_insert(
		search->notes, count,
		g_strdup(count < MOST_NOTES ? note : "More files have faults like these."));
}

const char *const *search_notes(Search *search)
{
	const GPtrArray *silent = timed_opener_silent_places(search->opener);
	for (size_t i = 0; i < silent->len; i++)
		search_note(search, "%s does not answer, so its files have only their stored names",
			    (const char *)silent->pdata[i]);
	return (const char *const *)search->notes->pdata;
}

/* Tries the file sources, and then each path in `places`, which it frees. */
static void try_local(Search *search, WantedFile *wanted, GPtrArray *places)
{
	for (size_t i = 0; i < search->sources->len && !wanted->found; i++) {
		const FileSource *source = &g_array_index(search->sources, FileSource, i);
		int fd = source->open(source->data, &wanted->image->identity, wanted->debug);
		if (fd >= 0)
			wanted_file_consider(wanted,
					     elf_file_from_fd(fd, 0, wanted->image->path, NULL));
	}
	for (size_t i = 0; i < places->len && !wanted->found; i++)
		wanted_file_try_path(wanted, search->opener, places->pdata[i]);
	g_ptr_array_unref(places);
}

static void try_servers(Search *search, WantedFile *wanted)
{
	if (wanted->found || !search->servers || wanted->image->identity.kind != IDENTITY_BUILD_ID)
		return;
	g_autoptr(GError) error = NULL;
	g_autofree char *path =
		debuginfod_fetch(search->servers, &wanted->image->identity, wanted->debug, &error);
	if (path)
		wanted_file_try_path(wanted, search->opener, path);
	else if (error)
		search_note(search, "%s", error->message);
}

ElfFile *search_binary(Search *search, const ImageInfo *image, bool may_download, GError **error)
{
	g_auto(WantedFile) wanted = { .image = image };
	if (image->kind == IMAGE_VDSO)
		wanted_file_consider(&wanted, elf_file_own_vdso(NULL));
	try_local(search, &wanted, places_of_binary(&search->options, image));
	/* libdw resolves an open file's path in our own root, and would hang there. */
	if (!wanted.found && !timed_opener_is_silent(search->opener, image->path))
		wanted.found = other_roots_open(&search->roots, search->opener, image);
	if (may_download) {
		/* A kernel is not packaged as an ELF, but its debug file holds the code. */
		wanted.debug = image->kind == IMAGE_KERNEL;
		try_servers(search, &wanted);
	}
	if (wanted.found)
		return g_steal_pointer(&wanted.found);

	const char *option =
		image->kind == IMAGE_KERNEL ? "--vmlinux" : "--symbol-path or --sysroot";
	if (timed_opener_is_silent(search->opener, image->path))
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
			    "the file system of %s does not answer\nGive a copy with %s.",
			    image->path, option);
	else if (wanted.other_build)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "%s is not the build that was recorded\nGive that one with %s.",
			    wanted.other_build, option);
	else
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "cannot find %s\nGive it with %s.", image->path, option);
	return NULL;
}

typedef struct {
	DebugOptions options; /* shares the search's strings */
	char *root;
} NearbyOptions;

static void nearby_options_clear(NearbyOptions *nearby)
{
	g_free(nearby->root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NearbyOptions, nearby_options_clear)

/* What goes with a file in a running container is looked for there too. `file` may be NULL. */
static NearbyOptions options_near(const Search *search, const ElfFile *file)
{
	NearbyOptions nearby = { search->options,
				 file ? other_root_of(elf_file_info(file)->path) : NULL };
	nearby.options.sysroot = nearby.options.sysroot ?: nearby.root;
	return nearby;
}

/* A section that names another file, followed by that file's checksum or build-id. */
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

/*
 * Whether a wrong build at `path` deserves a note. A file that was given by name is tried for every
 * image, so it counts only if it is named like this one.
 */
static bool is_meant_for(const Search *search, const char *path, const ImageInfo *image)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *image_name = g_path_get_basename(image->path);
	return g_str_has_prefix(name, image_name) ||
	       !g_strv_contains((const char *const *)search->options.symbol_paths, path);
}

ElfFile *search_debug_file(Search *search, const ImageInfo *image, ElfFile *binary)
{
	g_auto(WantedFile) wanted = { .image = image, .debug = true };
	if (binary)
		wanted_file_consider(&wanted, elf_file_ref(binary));

	Link link;
	read_link(binary, ".gnu_debuglink", &link);
	if (link.path && image->identity.kind != IDENTITY_BUILD_ID) {
		cursor_skip(&link.rest, cursor_left(&link.rest) - sizeof wanted.checksum);
		wanted.checksum = cursor_u32(&link.rest);
		wanted.has_checksum = !link.rest.failed;
	}
	g_auto(NearbyOptions) nearby = options_near(search, binary);
	try_local(search, &wanted, places_of_debug_file(&nearby.options, image, link.path));
	/* A kernel's debug file is hundreds of megabytes: too much for every report to wait for. */
	if (image->kind != IMAGE_KERNEL)
		try_servers(search, &wanted);

	/* This machine may have a program of its own where a container has another. */
	if (nearby.root && g_strcmp0(wanted.other_build, image->path) == 0)
		g_clear_pointer(&wanted.other_build, g_free);
	if (!wanted.found && wanted.other_build && is_meant_for(search, wanted.other_build, image))
		search_note(search, "%s is not from the build that was recorded, so it is not used",
			    wanted.other_build);
	return wanted.found ? g_steal_pointer(&wanted.found)
			    : g_steal_pointer(&wanted.symbols_only);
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
	g_auto(WantedFile) wanted = { .image = &shared, .debug = true };
	g_auto(NearbyOptions) nearby = options_near(search, debug_file);
	try_local(search, &wanted,
		  places_of_shared_file(&nearby.options, &shared.identity, from, link.path));
	try_servers(search, &wanted);
	if (!wanted.found)
		search_note(search, "%s, which holds part of the debug info of %s, was not found",
			    link.path, from);
	return g_steal_pointer(&wanted.found);
}

Identity dwp_identity(const Identity *binary)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_checksum_update(checksum, binary->bytes, binary->size);
	Identity identity = { .kind = IDENTITY_CONTENT_HASH };
	size_t size = sizeof identity.bytes;
	g_checksum_get_digest(checksum, identity.bytes, &size);
	identity.size = size;
	return identity;
}

/* Returns `file` if it is the right .dwp, and else frees it. It may be NULL. */
static ElfFile *offer_dwp(DwarfFile *dwarf, ElfFile *file)
{
	if (file && !dwarf_file_use_dwp(dwarf, file))
		g_clear_pointer(&file, elf_file_unref);
	return file;
}

ElfFile *search_dwp(Search *search, const ImageInfo *image, const ElfFile *debug_file,
		    DwarfFile *dwarf)
{
	ElfFile *found = NULL;
	Identity identity = dwp_identity(&image->identity);
	for (size_t i = 0; i < search->sources->len && !found; i++) {
		const FileSource *source = &g_array_index(search->sources, FileSource, i);
		int fd = source->open(source->data, &identity, true);
		if (fd >= 0)
			found = offer_dwp(dwarf, elf_file_from_fd(fd, 0, image->path, NULL));
	}
	g_auto(NearbyOptions) nearby = options_near(search, debug_file);
	g_autoptr(GPtrArray) places =
		places_of_dwp(&nearby.options, image, elf_file_info(debug_file)->path);
	for (size_t i = 0; i < places->len && !found; i++)
		found = offer_dwp(dwarf,
				  timed_opener_open_elf(search->opener, places->pdata[i], 0));
	return found;
}
