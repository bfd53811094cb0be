#include "libsample/image/frame_section.h"

#include <dwarf.h>
#include <zlib.h>

enum {
	READ_AHEAD = 4096,
	MAX_RECORD_SIZE = 4 << 20,
	MAX_CIE_SIZE = 512,
	/* Linkers merge CIEs, which leaves one for each personality routine and a few more. */
	CIES_KEPT = 4,
	LONGEST_LENGTH_FIELD = 12,
};

typedef struct {
	uint64_t position;
	bool usable;
	bool has_augmentation_data;
	uint8_t address_encoding;
	UnwindEntry common;
	uint8_t bytes[MAX_CIE_SIZE];
} Cie;

struct FrameReader {
	const FrameSection *section;
	bool is_64_bit;
	uint8_t *window;
	uint64_t window_position;
	size_t window_size, window_capacity;
	size_t cies_read;
	Cie cies[CIES_KEPT];
};

FrameReader *frame_reader_new(const FrameSection *section)
{
	FrameReader *reader = g_new0(FrameReader, 1);
	reader->section = section;
	reader->is_64_bit = elf_file_is_64_bit(section->file);
	return reader;
}

void frame_reader_free(FrameReader *reader)
{
	g_free(reader->window);
	g_free(reader);
}

static uint64_t decode_number(Cursor *cursor, uint8_t encoding, bool is_64_bit)
{
	switch (encoding & 0xf) {
	case DW_EH_PE_absptr:
		return is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
	case DW_EH_PE_uleb128:
		return cursor_uleb128(cursor);
	case DW_EH_PE_sleb128:
		return cursor_sleb128(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

uint64_t frame_address_decode(Cursor *cursor, uint8_t encoding, uint64_t address, bool is_64_bit)
{
	uint64_t value = decode_number(cursor, encoding, is_64_bit);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return address + value;
	if (encoding & 0xf0)
		cursor_fail(cursor);
	return value;
}

static size_t read_some(const FrameSection *section, uint64_t position, void *buffer, size_t size)
{
	if (position >= section->size)
		return 0;
	size = MIN(size, section->size - position);
	if (!section->whole)
		return elf_file_read_some(section->file, section->offset + position, buffer, size);
	memcpy(buffer, (const char *)g_bytes_get_data(section->whole, NULL) + position, size);
	return size;
}

/* What the window holds from `position` on: at least `size` bytes, if the section has them. */
static Cursor view(FrameReader *reader, uint64_t position, size_t size)
{
	uint64_t skip = position - reader->window_position;
	if (skip > reader->window_size || size > reader->window_size - skip) {
		size = MAX(size, READ_AHEAD);
		if (size > reader->window_capacity) {
			reader->window = g_realloc(reader->window, size);
			reader->window_capacity = size;
		}
		reader->window_position = position;
		reader->window_size = read_some(reader->section, position, reader->window, size);
		skip = 0;
	}
	return cursor_over(reader->window + skip, reader->window_size - skip);
}

static uint64_t read_length(Cursor *cursor, bool *is_dwarf64)
{
	uint64_t length = cursor_u32(cursor);
	*is_dwarf64 = length == UINT32_MAX;
	return *is_dwarf64 ? cursor_u64(cursor) : length;
}

/*
 * Reads an FDE's pointer to its CIE. False if the record is itself a CIE, which has a fixed id in
 * that field.
 */
static bool read_cie_pointer(const FrameSection *section, Cursor *body, bool is_dwarf64,
			     uint64_t *pointer)
{
	bool wide = is_dwarf64 && section->is_debug_frame;
	*pointer = wide ? cursor_u64(body) : cursor_u32(body);
	return *pointer != (!section->is_debug_frame ? 0 : wide ? UINT64_MAX : UINT32_MAX);
}

static bool read_augmentation(Cursor *body, const char *letters, bool is_64_bit, Cie *cie)
{
	cie->address_encoding = DW_EH_PE_absptr;
	cie->has_augmentation_data = *letters == 'z';
	if (!cie->has_augmentation_data) {
		cie->common.is_signal_frame = *letters == 'S';
		return !letters[cie->common.is_signal_frame];
	}
	Cursor data = cursor_take(body, cursor_uleb128(body));
	while (*++letters) {
		if (*letters == 'R')
			cie->address_encoding = cursor_u8(&data);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			decode_number(&data, cursor_u8(&data), is_64_bit);
		else if (*letters == 'S')
			cie->common.is_signal_frame = true;
		else if (*letters != 'B' && *letters != 'G') /* arm64's signing key and tags */
			return false;
	}
	return !data.failed;
}

static bool read_cie(const FrameReader *reader, Cie *cie)
{
	const FrameSection *section = reader->section;
	size_t size = read_some(section, cie->position, cie->bytes, sizeof cie->bytes);
	Cursor record = cursor_over(cie->bytes, size);
	bool is_dwarf64;
	uint64_t id;
	Cursor body = cursor_take(&record, read_length(&record, &is_dwarf64));
	if (read_cie_pointer(section, &body, is_dwarf64, &id))
		return false;

	uint8_t version = cursor_u8(&body);
	const char *augmentation = cursor_string(&body);
	if (version >= 4)
		cursor_skip(&body, 2); /* the sizes of an address and of a segment selector */
	cie->common = (UnwindEntry){ .from_debug_frame = section->is_debug_frame };
	cie->common.code_alignment = cursor_uleb128(&body);
	cie->common.data_alignment = cursor_sleb128(&body);
	cie->common.return_column = version == 1 ? cursor_u8(&body) : cursor_uleb128(&body);
	if (!read_augmentation(&body, augmentation, reader->is_64_bit, cie))
		return false;
	cie->common.initial = (FrameProgram){ body.at, cursor_left(&body) };
	return !body.failed;
}

static const Cie *cie_at(FrameReader *reader, uint64_t position)
{
	for (size_t i = 0; i < MIN(reader->cies_read, CIES_KEPT); i++)
		if (reader->cies[i].position == position)
			return &reader->cies[i];
	Cie *cie = &reader->cies[reader->cies_read++ % CIES_KEPT];
	cie->position = position;
	cie->usable = read_cie(reader, cie);
	return cie;
}

static bool read_entry(FrameReader *reader, Cursor body, uint64_t position, bool is_dwarf64,
		       UnwindEntry *entry)
{
	const FrameSection *section = reader->section;
	const uint8_t *first = body.at;
	uint64_t pointer;
	if (!read_cie_pointer(section, &body, is_dwarf64, &pointer))
		return false;
	const Cie *cie = cie_at(reader, section->is_debug_frame ? pointer : position - pointer);
	if (!cie->usable)
		return false;

	*entry = cie->common;
	uint64_t here = section->address + position + (body.at - first);
	entry->start = frame_address_decode(&body, cie->address_encoding, here, reader->is_64_bit);
	entry->end = entry->start + decode_number(&body, cie->address_encoding, reader->is_64_bit);
	if (cie->has_augmentation_data)
		cursor_skip(&body, cursor_uleb128(&body));
	entry->program = (FrameProgram){ body.at, cursor_left(&body) };
	return !body.failed && entry->start < entry->end;
}

FrameRecord frame_reader_next(FrameReader *reader, uint64_t *position, UnwindEntry *entry)
{
	Cursor head = view(reader, *position, LONGEST_LENGTH_FIELD);
	bool is_dwarf64;
	uint64_t length = read_length(&head, &is_dwarf64);
	if (length == 0 || length > MAX_RECORD_SIZE)
		return FRAME_RECORD_NONE;

	uint64_t start = *position + (is_dwarf64 ? LONGEST_LENGTH_FIELD : sizeof(uint32_t));
	Cursor rest = view(reader, start, length);
	Cursor body = cursor_take(&rest, length);
	if (body.failed)
		return FRAME_RECORD_NONE;
	*position = start + length;
	return read_entry(reader, body, start, is_dwarf64, entry) ? FRAME_RECORD_ENTRY
								  : FRAME_RECORD_OTHER;
}

GBytes *frame_section_read_whole(const ElfFile *file, const ElfSection *section, size_t limit)
{
	if (section->size > limit)
		return NULL;
	g_autoptr(GBytes) stored = elf_file_read_bytes(file, section->offset, section->size);
	if (!stored || !(section->flags & SHF_COMPRESSED))
		return g_steal_pointer(&stored);
	Cursor cursor = cursor_over(g_bytes_get_data(stored, NULL), section->size);
	uint32_t method = cursor_u32(&cursor);
	cursor_skip(&cursor, sizeof(Elf64_Word));
	uLongf size = cursor_u64(&cursor);
	cursor_skip(&cursor, sizeof(Elf64_Xword));
	if (cursor.failed || !elf_file_is_64_bit(file) || method != ELFCOMPRESS_ZLIB || !size ||
	    size > limit)
		return NULL;
	g_autofree uint8_t *inflated = g_malloc(size);
	if (uncompress(inflated, &size, cursor.at, cursor_left(&cursor)) != Z_OK)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&inflated), size);
}
