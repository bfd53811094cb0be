#include "daemon/runtimes/elf_lookup.h"

#include "libsample/image/frame_section.h"

#include <dwarf.h>

enum {
	MAX_TABLE_BYTES = 16 << 20,
	MAX_CONSTANT_BYTES = 64 << 20,
	BLOCK = 64 << 10,
	MAX_FRAME_RECORDS = 1 << 20,
};

/*
 * The file offset just after the first occurrence of `bytes` in a section, or 0. Most files hold no
 * runtime, so this reads a block at a time to save memory.
 */
static uint64_t find_end_of(const ElfFile *file, const ElfSection *section, const char *bytes,
			    size_t size)
{
	g_autofree char *block = g_malloc(BLOCK);
	for (uint64_t at = 0; at < section->size; at += BLOCK - size) {
		size_t got = elf_file_read_some(file, section->offset + at, block,
						MIN(BLOCK, section->size - at));
		const char *found = memmem(block, got, bytes, size);
		if (found)
			return section->offset + at + (found - block) + size;
	}
	return 0;
}

static void match_symbols(GBytes *symbols, GBytes *strings, const char *const *names, size_t count,
			  Extent *found)
{
	size_t size, text_size;
	const Elf64_Sym *symbol = g_bytes_get_data(symbols, &size);
	const char *text = g_bytes_get_data(strings, &text_size);
	for (size_t left = size / sizeof *symbol; left > 0; left--, symbol++) {
		if (symbol->st_shndx == SHN_UNDEF || symbol->st_name >= text_size)
			continue;
		for (size_t i = 0; i < count; i++) {
			size_t length = strlen(names[i]) + 1;
			if (length <= text_size - symbol->st_name &&
			    memcmp(text + symbol->st_name, names[i], length) == 0)
				found[i] = (Extent){ symbol->st_value,
						     symbol->st_value + symbol->st_size };
		}
	}
}

bool elf_lookup_symbols(const ElfFile *file, uint32_t table, const char *const *names, size_t count,
			Extent *found)
{
	memset(found, 0, count * sizeof *found);
	size_t section_count;
	const ElfSection *sections = elf_file_sections(file, &section_count), *symbols = NULL;
	for (size_t i = 0; i < section_count && !symbols; i++)
		if (sections[i].type == table && sections[i].link < section_count)
			symbols = &sections[i];
	if (!symbols)
		return false;
	const ElfSection *strings = &sections[symbols->link];
	if (MAX(symbols->size, strings->size) > MAX_TABLE_BYTES ||
	    !find_end_of(file, strings, names[0], strlen(names[0]) + 1))
		return false;
	g_autoptr(GBytes) entries = elf_file_read_bytes(file, symbols->offset, symbols->size);
	g_autoptr(GBytes) text = elf_file_read_bytes(file, strings->offset, strings->size);
	if (entries && text)
		match_symbols(entries, text, names, count, found);
	return found[0].start != 0;
}

bool elf_lookup_data(const ElfFile *file, uint64_t address, void *buffer, size_t size)
{
	uint64_t offset;
	return elf_file_offset_of(file, address, &offset) &&
	       elf_file_read(file, offset, buffer, size);
}

bool elf_lookup_text_after(const ElfFile *file, const char *prefix, char *text, size_t size)
{
	const ElfSection *constants = elf_file_section(file, ".rodata");
	uint64_t offset = constants && constants->size <= MAX_CONSTANT_BYTES
				  ? find_end_of(file, constants, prefix, strlen(prefix))
				  : 0;
	text[offset ? elf_file_read_some(file, offset, text, size - 1) : 0] = '\0';
	return offset != 0;
}

/* A function begins with no frame, while a cold part starts inside its function's frame. */
static bool begins_inside_a_frame(const UnwindEntry *entry)
{
	return entry->program.size > 0 && (entry->program.bytes[0] == DW_CFA_def_cfa ||
					   entry->program.bytes[0] == DW_CFA_def_cfa_offset ||
					   entry->program.bytes[0] == DW_CFA_def_cfa_register);
}

/* The cold part's unwind entry directly follows the function's. */
Extent elf_lookup_cold_part(const ElfFile *file, Extent function)
{
	const ElfSection *section = elf_file_section(file, ".eh_frame");
	if (!section)
		return (Extent){ 0 };
	FrameSection frames = { .file = file,
				.address = section->address,
				.offset = section->offset,
				.size = section->size };
	g_autoptr(FrameReader) reader = frame_reader_new(&frames);
	uint64_t position = 0;
	bool follows = false;
	for (unsigned i = 0; i < MAX_FRAME_RECORDS; i++) {
		UnwindEntry entry;
		FrameRecord record = frame_reader_next(reader, &position, &entry);
		if (record == FRAME_RECORD_NONE)
			break;
		if (record != FRAME_RECORD_ENTRY)
			continue;
		if (follows)
			return begins_inside_a_frame(&entry) ? (Extent){ entry.start, entry.end }
							     : (Extent){ 0 };
		follows = entry.start == function.start;
	}
	return (Extent){ 0 };
}

/* The index of the unwind entries has a pair of 32-bit offsets for each, in order of address. */
Extent elf_lookup_largest_gap(const ElfFile *file)
{
	enum {
		HEADER_SIZE = 12
	};
	const ElfSection *index = elf_file_section(file, ".eh_frame_hdr");
	g_autoptr(GBytes) bytes = index && index->size <= MAX_TABLE_BYTES
					  ? elf_file_read_bytes(file, index->offset, index->size)
					  : NULL;
	if (!bytes)
		return (Extent){ 0 };
	Cursor table = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	cursor_skip(&table, HEADER_SIZE);
	Extent largest = { 0 }, next = { 0 };
	while (cursor_left(&table)) {
		next = (Extent){ next.end, index->address + (int32_t)cursor_u64(&table) };
		if (next.start && next.end > next.start &&
		    next.end - next.start > largest.end - largest.start)
			largest = next;
	}
	return largest;
}
