#include "libsample/image/go_table.h"

#include "libsample/image/cursor.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum {
	HEADER_SIZE = 72,
	SCAN_BLOCK = 64 << 10,
};

/* `room` is how much of its section lies from `offset` on. */
static GoTable parse_header(const ElfFile *file, Cursor cursor, uint64_t offset, uint64_t room)
{
	uint32_t magic = cursor_u32(&cursor);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&cursor) != 0)
		return (GoTable){ 0 };
	cursor_skip(&cursor, 1); /* the size of the smallest instruction */
	size_t word = cursor_u8(&cursor);
	GoTable table = { .count = cursor_unsigned(&cursor, word) };
	cursor_skip(&cursor, word);
	table.text = cursor_unsigned(&cursor, word);
	uint64_t names = cursor_unsigned(&cursor, word);
	cursor_skip(&cursor, 3 * word);
	uint64_t functions = cursor_unsigned(&cursor, word);
	table.names = offset + names;
	table.functions = offset + functions;

	/* Go's own linker puts Go's code first. With another, C may come before it. */
	const ElfSection *text = elf_file_section(file, ".text");
	if (text && table.text == 0 && !elf_file_section(file, ".init"))
		table.text = text->address;
	bool is_sound = !cursor.failed && text && table.text - text->address < text->size &&
			names < functions && functions < room &&
			table.count < (room - functions) / 8;
	return is_sound ? table : (GoTable){ 0 };
}

/* Tries each aligned place in the first `reach` bytes of the section. */
static GoTable scan(const ElfFile *file, const ElfSection *section, uint64_t reach)
{
	g_autofree uint8_t *block = g_malloc(SCAN_BLOCK + HEADER_SIZE);
	GoTable table = { 0 };
	for (uint64_t start = 0; start < reach && !table.count; start += SCAN_BLOCK) {
		size_t wanted = MIN(reach - start, SCAN_BLOCK);
		size_t size = elf_file_read_some(file, section->offset + start, block,
						 wanted + HEADER_SIZE);
		for (size_t at = 0; at < MIN(size, wanted) && !table.count; at += 8)
			table = parse_header(file, cursor_over(block + at, size - at),
					     section->offset + start + at,
					     section->size - start - at);
	}
	return table;
}

GoTable go_table_of(const ElfFile *file)
{
	const ElfSection *section = elf_file_section(file, ".gopclntab")
					    ?: elf_file_section(file, ".data.rel.ro.gopclntab");
	if (section)
		return scan(file, section, 1);
	/* In a PIE that uses cgo, the system's linker has merged it with other data. */
	section = elf_file_section(file, ".data.rel.ro");
	if (section && elf_file_section(file, ".go.buildinfo"))
		return scan(file, section, MIN(section->size, ELF_FILE_MAX_READ));
	return (GoTable){ 0 };
}

static uint32_t read_u32(const ElfFile *file, uint64_t offset)
{
	uint32_t value = 0;
	elf_file_read(file, offset, &value, sizeof value);
	return le32toh(value);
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
