#include "libsample/image/elf_headers.h"

#include "libsample/image/cursor.h"
#include "libsample/image/dynamic_sections.h"
#include "libsample/image/identity.h"

enum {
	MAX_SEGMENTS = 256,
	MAX_SECTIONS = 4096,
	MAX_SECTION_NAMES = 256 << 10,
	MAX_NOTES = 4096,
};

typedef struct {
	uint64_t offset;
	uint16_t entry_size;
	uint16_t count;
} HeaderTable;

static uint64_t table_size(HeaderTable table)
{
	return (uint64_t)table.entry_size * table.count;
}

static void extend(ElfHeaders *headers, uint64_t offset, uint64_t size)
{
	headers->extent = MAX(headers->extent, offset + size);
}

static Elf64_Phdr parse_segment(Cursor *cursor, size_t word)
{
	Elf64_Phdr segment = { .p_type = cursor_u32(cursor) };
	if (word == 8)
		segment.p_flags = cursor_u32(cursor);
	segment.p_offset = cursor_unsigned(cursor, word);
	segment.p_vaddr = cursor_unsigned(cursor, word);
	segment.p_paddr = cursor_unsigned(cursor, word);
	segment.p_filesz = cursor_unsigned(cursor, word);
	segment.p_memsz = cursor_unsigned(cursor, word);
	if (word == 4)
		segment.p_flags = cursor_u32(cursor);
	segment.p_align = cursor_unsigned(cursor, word);
	return segment;
}

static bool read_segments(ElfHeaders *headers, const ByteSource *source, HeaderTable table)
{
	if (table.count == 0)
		return true;
	if (table.count > MAX_SEGMENTS ||
	    table.entry_size != (headers->word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)))
		return false;
	g_autofree void *bytes = byte_source_copy(source, table.offset, table_size(table));
	if (!bytes)
		return false;
	Cursor cursor = cursor_over(bytes, table_size(table));
	headers->segments = g_new(Elf64_Phdr, table.count);
	headers->segment_count = table.count;
	for (size_t i = 0; i < table.count; i++) {
		headers->segments[i] = parse_segment(&cursor, headers->word);
		extend(headers, headers->segments[i].p_offset, headers->segments[i].p_filesz);
	}
	return true;
}

static ElfSection parse_section(Cursor *cursor, size_t word, uint32_t *name)
{
	*name = cursor_u32(cursor);
	ElfSection section = { .name = "", .type = cursor_u32(cursor) };
	section.flags = cursor_unsigned(cursor, word);
	section.address = cursor_unsigned(cursor, word);
	section.offset = cursor_unsigned(cursor, word);
	section.size = cursor_unsigned(cursor, word);
	section.link = cursor_u32(cursor);
	cursor_skip(cursor, sizeof(uint32_t) + word); /* sh_info, sh_addralign */
	section.entry_size = cursor_unsigned(cursor, word);
	return section;
}

static void read_sections(ElfHeaders *headers, const ByteSource *source, HeaderTable table,
			  size_t names_index)
{
	if (table.count > MAX_SECTIONS || names_index >= table.count ||
	    table.entry_size != (headers->word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr)))
		return;
	g_autofree void *bytes = byte_source_copy(source, table.offset, table_size(table));
	if (!bytes)
		return;
	extend(headers, table.offset, table_size(table));

	Cursor cursor = cursor_over(bytes, table_size(table));
	g_autofree uint32_t *names = g_new(uint32_t, table.count);
	headers->sections = g_new(ElfSection, table.count);
	headers->section_count = table.count;
	for (size_t i = 0; i < table.count; i++) {
		headers->sections[i] = parse_section(&cursor, headers->word, &names[i]);
		if (headers->sections[i].type != SHT_NOBITS)
			extend(headers, headers->sections[i].offset, headers->sections[i].size);
	}

	const ElfSection *strings = &headers->sections[names_index];
	uint64_t size = MIN(strings->size, MAX_SECTION_NAMES);
	headers->section_names = byte_source_copy(source, strings->offset, size);
	for (size_t i = 0; headers->section_names && i < table.count; i++)
		if (names[i] < size)
			headers->sections[i].name = headers->section_names + names[i];
}

const char *elf_headers_read(ElfHeaders *headers, const ByteSource *source)
{
	*headers = (ElfHeaders){ 0 };
	uint8_t bytes[sizeof(Elf64_Ehdr)];
	Cursor cursor = cursor_over(bytes, byte_source_read(source, 0, bytes, sizeof bytes));
	const uint8_t *ident = cursor_bytes(&cursor, EI_NIDENT);
	if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0 ||
	    (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64))
		return "is not an ELF file";
	if (ident[EI_DATA] != ELFDATA2LSB)
		return "is not little-endian";

	headers->word = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	headers->type = cursor_u16(&cursor);
	headers->machine = cursor_u16(&cursor);
	cursor_skip(&cursor, sizeof(uint32_t)); /* e_version */
	headers->entry = cursor_unsigned(&cursor, headers->word);
	HeaderTable segments = { .offset = cursor_unsigned(&cursor, headers->word) };
	HeaderTable sections = { .offset = cursor_unsigned(&cursor, headers->word) };
	cursor_skip(&cursor, sizeof(uint32_t) + sizeof(uint16_t)); /* e_flags, e_ehsize */
	segments.entry_size = cursor_u16(&cursor);
	segments.count = cursor_u16(&cursor);
	sections.entry_size = cursor_u16(&cursor);
	sections.count = cursor_u16(&cursor);
	size_t names_index = cursor_u16(&cursor);

	if (cursor.failed || !read_segments(headers, source, segments))
		return "has damaged ELF headers";
	read_sections(headers, source, sections, names_index);
	if (headers->section_count <= 1)
		dynamic_sections_fill(headers, source);
	return NULL;
}

void elf_headers_clear(ElfHeaders *headers)
{
	g_free(headers->segments);
	g_free(headers->sections);
	g_free(headers->section_names);
	*headers = (ElfHeaders){ 0 };
}

static Identity read_notes(const ByteSource *source, uint64_t offset, uint64_t size, size_t align)
{
	uint8_t notes[MAX_NOTES];
	size_t got = byte_source_read(source, offset, notes, MIN(size, sizeof notes));
	return identity_from_notes(notes, got, align);
}

/* Sections come first: a debug file keeps its program headers, but not the offsets in them. */
Identity elf_headers_build_id(const ElfHeaders *headers, const ByteSource *source)
{
	Identity identity = { 0 };
	for (size_t i = 0; i < headers->section_count && !identity.kind; i++) {
		const ElfSection *section = &headers->sections[i];
		if (section->type == SHT_NOTE && strcmp(section->name, ".note.gnu.property") != 0)
			identity = read_notes(source, section->offset, section->size, 4);
	}
	for (size_t i = 0; i < headers->segment_count && !identity.kind; i++) {
		const Elf64_Phdr *segment = &headers->segments[i];
		if (segment->p_type == PT_NOTE)
			identity = read_notes(source, segment->p_offset, segment->p_filesz,
					      segment->p_align);
	}
	return identity;
}
