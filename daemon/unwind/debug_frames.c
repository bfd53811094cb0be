#include "daemon/unwind/debug_frames.h"

#include "libsample/image/frame_section.h"
#include "libsample/image/identity.h"

#include <string.h>
#include <zlib.h>

#define DEBUG_TREE "/usr/lib/debug"

enum {
	MAX_CHECKED_SIZE = 256 << 20, /* of a debug file that only its checksum vouches for */
	CHECKED_AT_ONCE = 64 << 10,
};

/* The .gnu_debuglink section: the name of a debug file, and at the end that file's CRC-32. */
typedef struct {
	GString *name;
	uint32_t checksum;
} DebugLink;

static bool read_link(const ElfFile *file, DebugLink *link)
{
	const ElfSection *section = elf_file_section(file, ".gnu_debuglink");
	if (!section || section->size <= sizeof link->checksum ||
	    !elf_file_read_string(file, section->offset, link->name) ||
	    strchr(link->name->str, '/') ||
	    !elf_file_read(file, section->offset + section->size - sizeof link->checksum,
			   &link->checksum, sizeof link->checksum))
		return false;
	link->checksum = le32toh(link->checksum);
	return true;
}

static bool has_checksum(const ElfFile *file, uint32_t checksum)
{
	g_autofree uint8_t *bytes = g_malloc(CHECKED_AT_ONCE);
	uLong sum = crc32(0, NULL, 0);
	if (elf_file_info(file)->size > MAX_CHECKED_SIZE)
		return false;
	for (size_t at = 0, size; at < elf_file_info(file)->size &&
				  (size = elf_file_read_some(file, at, bytes, CHECKED_AT_ONCE));
	     at += size)
		sum = crc32(sum, bytes, size);
	return sum == checksum;
}

static GBytes *read_if_same_build(const ElfFile *file, const DebugLink *link, int fd)
{
	g_autoptr(ElfFile) debug = fd < 0 ? NULL : elf_file_from_fd(fd, 0, "debug file", NULL);
	const ElfSection *section = debug ? elf_file_section(debug, ".debug_frame") : NULL;
	if (!section)
		return NULL;
	const Identity *identity = &elf_file_info(file)->identity;
	if (identity->kind == IDENTITY_BUILD_ID
		    ? !identity_equal(identity, &elf_file_info(debug)->identity)
		    : !has_checksum(debug, link->checksum))
		return NULL;
	return frame_section_read_whole(debug, section, DEBUG_FRAMES_MAX_SIZE);
}

GBytes *debug_frames_read(const ElfFile *file, const char *path, OpenInRoot *open_in_root,
			  void *context)
{
	if (elf_file_section(file, ".debug_frame") || elf_file_section(file, ".debug_info"))
		return NULL;
	g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
	const Identity *identity = &elf_file_info(file)->identity;
	if (identity->kind == IDENTITY_BUILD_ID && identity->size) {
		g_autofree char *hex = identity_to_hex(identity);
		g_ptr_array_add(places, g_strdup_printf(DEBUG_TREE "/.build-id/%.2s/%s.debug", hex,
							hex + 2));
	}
	g_autoptr(GString) name = g_string_new(NULL);
	DebugLink link = { .name = name };
	if (path[0] == '/' && read_link(file, &link)) {
		g_autofree char *directory = g_path_get_dirname(path);
		g_ptr_array_add(places, g_build_filename(directory, name->str, NULL));
		g_ptr_array_add(places, g_build_filename(directory, ".debug", name->str, NULL));
		g_ptr_array_add(places, g_build_filename(DEBUG_TREE, directory, name->str, NULL));
	}
	GBytes *frames = NULL;
	for (guint i = 0; i < places->len && !frames; i++)
		frames = read_if_same_build(file, &link, open_in_root(context, places->pdata[i]));
	return frames;
}
