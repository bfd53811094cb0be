#include "libsample/image/mini_debug_info.h"

#include <lzma.h>

enum {
	MAX_SIZE = 32 << 20,
	MAX_DECODER_MEMORY = 80 << 20, /* enough for xz -9, which touches only what it uses */
};

static GBytes *unpack(GBytes *packed)
{
	uint64_t memory = MAX_DECODER_MEMORY;
	size_t read = 0, written = 0;
	g_autofree uint8_t *bytes = g_try_malloc(MAX_SIZE);
	if (!bytes || lzma_stream_buffer_decode(&memory, 0, NULL, g_bytes_get_data(packed, NULL),
						&read, g_bytes_get_size(packed), bytes, &written,
						MAX_SIZE) != LZMA_OK)
		return NULL;
	return g_bytes_new_take(g_realloc(g_steal_pointer(&bytes), written), written);
}

ElfFile *mini_debug_info_open(const ElfFile *file)
{
	const ElfSection *section = elf_file_section(file, ".gnu_debugdata");
	if (!section || section->size > MAX_SIZE)
		return NULL;
	g_autoptr(GBytes) packed = elf_file_read_bytes(file, section->offset, section->size);
	g_autoptr(GBytes) bytes = packed ? unpack(packed) : NULL;
	return bytes ? elf_file_from_bytes(bytes, IMAGE_USER, elf_file_info(file)->path, NULL)
		     : NULL;
}
