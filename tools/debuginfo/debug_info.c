#include "tools/debuginfo/debug_info.h"

#include "libsample/image/function_table.h"
#include "libsample/image/identity.h"
#include "tools/debuginfo/archived_code.h"
#include "tools/debuginfo/wanted_file.h"

struct DebugInfo {
	Search *search;
	ArchivedCode *archived;
	GHashTable *images;
	GStringChunk *strings;
};

struct DebugImage {
	DebugInfo *debug;
	ImageInfo info;
	bool binary_sought, debug_file_sought, shared_file_sought, dwarf_sought;
	ElfFile *binary, *debug_file, *shared_file, *dwp;
	FunctionTable *binary_functions, *debug_functions;
	DwarfFile *dwarf;
	CarriedNames *carried;
	GArray *frames;
};

static void image_free(void *data)
{
	DebugImage *image = data;
	dwarf_file_free(image->dwarf);
	carried_names_free(image->carried);
	function_table_free(image->binary_functions);
	function_table_free(image->debug_functions);
	elf_file_unref(image->binary);
	elf_file_unref(image->debug_file);
	elf_file_unref(image->shared_file);
	elf_file_unref(image->dwp);
	g_array_unref(image->frames);
	g_free(image);
}

static unsigned image_hash(const void *info)
{
	return g_str_hash(((const ImageInfo *)info)->path);
}

/* Anyone can copy a build-id, so files at two paths do not share what is found. */
static gboolean image_equal(const void *a, const void *b)
{
	const ImageInfo *left = a, *right = b;
	return left->kind == right->kind && g_str_equal(left->path, right->path) &&
	       (identity_equal(&left->identity, &right->identity) ||
		(!left->identity.kind && !right->identity.kind));
}

DebugInfo *debug_info_new(const DebugOptions *options, GError **error)
{
	Search *search = search_new(options, error);
	if (!search)
		return NULL;
	DebugInfo *debug = g_new0(DebugInfo, 1);
	debug->search = search;
	debug->images = g_hash_table_new_full(image_hash, image_equal, NULL, image_free);
	debug->strings = g_string_chunk_new(64 << 10);
	return debug;
}

void debug_info_free(DebugInfo *debug)
{
	if (!debug)
		return;
	g_hash_table_unref(debug->images);
	g_string_chunk_free(debug->strings);
	search_free(debug->search);
	g_free(debug);
}

void debug_info_use_archive(DebugInfo *debug, const char *path)
{
	debug->archived = archived_code_open(debug->search, path);
}

DebugImage *debug_info_image(DebugInfo *debug, const ImageInfo *info)
{
	ImageInfo key = *info;
	key.path = info->path ? info->path : "";
	DebugImage *image = g_hash_table_lookup(debug->images, &key);
	if (image)
		return image;
	image = g_new0(DebugImage, 1);
	image->debug = debug;
	image->info = *info;
	image->info.path = g_string_chunk_insert_const(debug->strings, key.path);
	image->frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
	if (debug->archived)
		image->carried = archived_code_names(debug->archived, &image->info, debug->strings);
	g_hash_table_insert(debug->images, &image->info, image);
	return image;
}

const char *const *debug_info_notes(DebugInfo *debug)
{
	return search_notes(debug->search);
}

/* A module's file is not linked, so nothing in it says where an offset lies. */
static bool has_files(const DebugImage *image)
{
	ImageKind kind = image->info.kind;
	return image->info.identity.kind != IDENTITY_NONE &&
	       (kind == IMAGE_USER || kind == IMAGE_VDSO || kind == IMAGE_KERNEL);
}

static ElfFile *local_binary(DebugImage *image)
{
	if (!image->binary_sought && has_files(image))
		image->binary = search_binary(image->debug->search, &image->info, false, NULL);
	image->binary_sought = true;
	return image->binary;
}

ElfFile *debug_image_binary(DebugImage *image, GError **error)
{
	if (!has_files(image))
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "no file holds the code of %s",
			    image->info.path);
	else if (!local_binary(image))
		image->binary = search_binary(image->debug->search, &image->info, true, error);
	return image->binary;
}

/* The image's debug file, which has symbols but perhaps no DWARF; or NULL. */
static ElfFile *symbol_file(DebugImage *image)
{
	if (!image->debug_file_sought && has_files(image))
		image->debug_file =
			search_debug_file(image->debug->search, &image->info, local_binary(image));
	image->debug_file_sought = true;
	return image->debug_file;
}

ElfFile *debug_image_debug_file(DebugImage *image)
{
	return symbol_file(image) && has_dwarf(image->debug_file) ? image->debug_file : NULL;
}

ElfFile *debug_image_shared_debug_file(DebugImage *image)
{
	if (!image->shared_file_sought && debug_image_debug_file(image))
		image->shared_file = search_shared_file(image->debug->search, image->debug_file);
	image->shared_file_sought = true;
	return image->shared_file;
}

bool debug_image_address(DebugImage *image, uint64_t offset, uint64_t *address)
{
	if (image->info.kind == IMAGE_KERNEL) {
		const ElfFile *kernel = local_binary(image) ? image->binary : symbol_file(image);
		size_t count = 0;
		const ElfSection *sections = kernel ? elf_file_sections(kernel, &count) : NULL;
		for (size_t i = 0; i < count; i++)
			if (g_str_equal(sections[i].name, ".text")) { /* which _stext starts */
				*address = sections[i].address + offset;
				return true;
			}
		return false;
	}
	if (image->info.segment_count)
		return image_info_address_of(&image->info, offset, address);
	return local_binary(image) && elf_file_address_of(image->binary, offset, address);
}

bool debug_image_has_more_names(DebugImage *image)
{
	if (image->carried)
		return true;
	const ElfFile *file = symbol_file(image);
	return file && (file != image->binary || elf_file_info(file)->size != image->info.size);
}

static bool find_name(FunctionTable **table, ElfFile *file, uint64_t address, Function *function)
{
	if (file && !*table)
		*table = function_table_new(file);
	return *table && function_table_find_name(*table, address, function);
}

bool debug_image_function(DebugImage *image, uint64_t offset, Function *function)
{
	uint64_t address;
	Function found;
	if (carried_names_function(image->carried, offset, function))
		return true;
	if (!debug_image_address(image, offset, &address))
		return false;
	if (symbol_file(image) != local_binary(image) &&
	    find_name(&image->debug_functions, image->debug_file, address, &found))
		found.source = found.source == NAMES_GNAT ? NAMES_GNAT : NAMES_DEBUG_FILE;
	else if (!find_name(&image->binary_functions, image->binary, address, &found))
		return false;
	found.start = offset - (address - found.start);
	found.name = g_string_chunk_insert_const(image->debug->strings, found.name);
	*function = found;
	return true;
}

static DwarfFile *dwarf_of(DebugImage *image)
{
	if (image->dwarf_sought || !debug_image_debug_file(image))
		return image->dwarf;
	image->dwarf_sought = true;
	Search *search = image->debug->search;
	g_autoptr(GError) error = NULL;
	image->dwarf = dwarf_file_open(image->debug_file, debug_image_shared_debug_file(image),
				       search_opener(search), image->debug->strings, &error);
	if (!image->dwarf)
		search_note(search, "%s", error->message);
	else if (dwarf_file_is_split(image->dwarf))
		image->dwp = search_dwp(search, &image->info, image->debug_file, image->dwarf);
	return image->dwarf;
}

ElfFile *debug_image_dwp(DebugImage *image, Identity *key)
{
	*key = dwp_identity(&image->info.identity);
	return dwarf_of(image) ? image->dwp : NULL;
}

bool debug_image_has_lines(DebugImage *image)
{
	return carried_names_has_lines(image->carried) || debug_image_debug_file(image);
}

size_t debug_image_locate(DebugImage *image, uint64_t offset, const SourceFrame **frames)
{
	uint64_t address;
	g_array_set_size(image->frames, 0);
	if (!carried_names_locate(image->carried, offset, image->frames) && dwarf_of(image) &&
	    debug_image_address(image, offset, &address) &&
	    !dwarf_file_locate(image->dwarf, address, image->frames))
		search_note(
			image->debug->search,
			"No .dwo file or .dwp of this build of %s was found, so inlined calls are not shown",
			image->info.path);
	*frames = (const SourceFrame *)image->frames->data;
	return image->frames->len;
}

GBytes *debug_image_code(DebugImage *image, uint64_t offset, uint64_t size, GError **error)
{
	const ElfFile *binary = debug_image_binary(image, error);
	if (!binary)
		return NULL;
	/* Stripping may move the code within the file, but not its address. */
	uint64_t address, place;
	GBytes *code = NULL;
	if (debug_image_address(image, offset, &address) &&
	    elf_file_offset_of(binary, address, &place))
		code = elf_file_read_bytes(binary, place, size);
	if (!code)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "%s has no code at offset %#" G_GINT64_MODIFIER "x",
			    elf_file_info(binary)->path, offset);
	return code;
}
