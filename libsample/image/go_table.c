#include "libsample/image/go_table.h"

#include "libsample/image/cursor.h"
#include "libsample/image/go_module.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum {
	HEADER_SIZE = 72,
	SCAN_BLOCK = 64 << 10,
	MAX_CANDIDATES = 4,
};

/* `room` is how much of its section lies from `offset` on. */
static GoTable parse_header(Cursor cursor, uint64_t offset, uint64_t room)
{
	uint32_t magic = cursor_u32(&cursor);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&cursor) != 0)
		return (GoTable){ 0 };
	cursor_skip(&cursor, 1); /* the size of the smallest instruction */
	size_t word = cursor_u8(&cursor);
	GoTable table = { .count = cursor_unsigned(&cursor, word) };
	cursor_skip(&cursor, 2 * word);
	uint64_t names = cursor_unsigned(&cursor, word);
	cursor_skip(&cursor, 3 * word);
	uint64_t functions = cursor_unsigned(&cursor, word);
	table.names = offset + names;
	table.functions = offset + functions;

	if (cursor.failed || (word != 4 && word != 8) || names >= functions || functions >= room ||
	    table.count >= (room - functions) / 8)
		return (GoTable){ 0 };
	return table;
}

static uint32_t read_u32(const ElfFile *file, uint64_t offset)
{
	uint32_t value = 0;
	elf_file_read(file, offset, &value, sizeof value);
	return le32toh(value);
}

/* Takes the start of the code from the module, which also proves that the table is this file's. */
static bool place_code(const ElfFile *file, uint64_t header, GoTable *table)
{
	GoModuleClues clues = { .first_entry = read_u32(file, table->functions) };
	if (!elf_file_address_of(file, header, &clues.table))
		return false;
	clues.names = clues.table + (table->names - header);
	table->text = go_module_text(file, &clues);
	return table->text != 0;
}

/*
 * Looks for the table's header at each aligned position in the first `reach` of the `size` bytes at
 * `offset`.
 */
static GoTable scan(const ElfFile *file, uint64_t offset, uint64_t size, uint64_t reach)
{
	size_t tried = 0;
	g_autofree uint8_t *block = g_malloc(SCAN_BLOCK + HEADER_SIZE);
	reach = MIN(reach, ELF_FILE_MAX_READ);
	for (uint64_t start = 0; start < reach; start += SCAN_BLOCK) {
		size_t wanted = MIN(reach - start, SCAN_BLOCK);
		size_t got = elf_file_read_some(file, offset + start, block, wanted + HEADER_SIZE);
		for (size_t at = 0; at < MIN(got, wanted); at += 4) {
			uint64_t header = offset + start + at;
			GoTable table = parse_header(cursor_over(block + at, got - at), header,
						     size - start - at);
			if (table.count && place_code(file, header, &table))
				return table;
			if (table.count && ++tried == MAX_CANDIDATES)
				return (GoTable){ 0 };
		}
	}
	return (GoTable){ 0 };
}

static GoTable scan_segments(const ElfFile *file)
{
	size_t count;
	const Elf64_Phdr *segments = elf_file_program_headers(file, &count);
	GoTable table = { 0 };
	for (size_t i = 0; i < MIN(count, IMAGE_MAX_SEGMENTS) && !table.count; i++) {
		uint64_t skipped = -segments[i].p_offset % 4, size = segments[i].p_filesz;
		if (segments[i].p_type == PT_LOAD && size > skipped)
			table = scan(file, segments[i].p_offset + skipped, size - skipped,
				     size - skipped);
	}
	return table;
}

GoTable go_table_of(const ElfFile *file)
{
	const ElfSection *section = elf_file_section(file, ".gopclntab")
					    ?: elf_file_section(file, ".data.rel.ro.gopclntab");
	if (section)
		return scan(file, section->offset, section->size, 1);
	if (!elf_file_section(file, ".go.buildinfo"))
		return (GoTable){ 0 };
	/* In a PIE that uses cgo, the system's linker may have merged it with other data. */
	section = elf_file_section(file, ".data.rel.ro");
	return section ? scan(file, section->offset, section->size, section->size)
		       : scan_segments(file);
}

static uint64_t entry_of(const ElfFile *file, const GoTable *table, uint64_t number)
{
	return table->text + read_u32(file, table->functions + 8 * number);
}

bool go_table_find(const GoTable *table, const ElfFile *file, uint64_t address, Extent *extent,
		   GString *name)
{
	if (!table->count)
		return false;
	uint64_t low = 0, high = table->count;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		if (entry_of(file, table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	*extent = (Extent){ entry_of(file, table, low), entry_of(file, table, high) };
	if (address < extent->start || address >= extent->end)
		return false;
	uint64_t record = table->functions + read_u32(file, table->functions + 8 * low + 4);
	return elf_file_read_string(file, table->names + read_u32(file, record + 4), name);
}
