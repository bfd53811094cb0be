#include "libsample/image/identity.h"

#include "libsample/image/cursor.h"

#include <elf.h>
#include <glib.h>

bool identity_equal(const Identity *a, const Identity *b)
{
	return a->kind != IDENTITY_NONE && a->kind == b->kind && a->size == b->size &&
	       memcmp(a->bytes, b->bytes, a->size) == 0;
}

char *identity_to_hex(const Identity *identity)
{
	if (identity->kind == IDENTITY_NONE)
		return NULL;
	char *hex = g_malloc0(2 * identity->size + 1);
	for (size_t i = 0; i < 2 * (size_t)identity->size; i++)
		hex[i] = "0123456789abcdef"[identity->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	return hex;
}

static void skip_padding(Cursor *cursor, size_t total, size_t alignment)
{
	size_t padding = -(total - cursor_left(cursor)) % alignment;
	cursor_skip(cursor, MIN(padding, cursor_left(cursor)));
}

Identity identity_from_notes(const void *notes, size_t size, size_t alignment)
{
	Identity identity = { 0 };
	Cursor cursor = cursor_over(notes, size);
	alignment = alignment == 8 ? 8 : 4;
	while (cursor_left(&cursor) && identity.kind == IDENTITY_NONE) {
		uint32_t name_size = cursor_u32(&cursor);
		uint32_t id_size = cursor_u32(&cursor);
		uint32_t type = cursor_u32(&cursor);
		const uint8_t *name = cursor_bytes(&cursor, name_size);
		skip_padding(&cursor, size, alignment);
		const uint8_t *id = cursor_bytes(&cursor, id_size);
		skip_padding(&cursor, size, alignment);
		if (cursor.failed || type != NT_GNU_BUILD_ID || name_size != sizeof ELF_NOTE_GNU ||
		    memcmp(name, ELF_NOTE_GNU, name_size) != 0 || id_size == 0 ||
		    id_size > IDENTITY_MAX_SIZE)
			continue;
		identity.kind = IDENTITY_BUILD_ID;
		identity.size = (uint8_t)id_size;
		memcpy(identity.bytes, id, id_size);
	}
	return identity;
}

bool image_info_address_of(const ImageInfo *info, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < info->segment_count; i++) {
		const Segment *segment = &info->segments[i];
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}
