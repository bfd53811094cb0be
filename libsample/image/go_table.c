#include "libsample/image/go_table.h"

#include "libsample/image/cursor.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

/* Go's runtime.pcHeader, with file offsets. */
typedef struct {
	uint64_t count;
	uint64_t text; /* the address that entries count from */
	uint64_t names;
	uint64_t functions; /* count + 1 pairs of an entry and the offset of its record from here */
} GoTable;

static bool read_header(const ElfFile *file, GoTable *table)
{
	const ElfSection *section = elf_file_section(file, ".gopclntab");
	section = section ? section : elf_file_section(file, ".data.rel.ro.gopclntab");
	const ElfSection *text = section ? elf_file_section(file, ".text") : NULL;
	uint8_t bytes[72];
	if (!text || !elf_file_read(file, section->offset, bytes, sizeof bytes))
		return false;

	Cursor cursor = cursor_over(bytes, sizeof bytes);
	uint32_t magic = cursor_u32(&cursor);
	cursor_skip(&cursor, 3);
	size_t word = cursor_u8(&cursor);
	table->count = cursor_unsigned(&cursor, word);
	cursor_skip(&cursor, word);
	table->text = cursor_unsigned(&cursor, word);
	table->names = section->offset + cursor_unsigned(&cursor, word);
	cursor_skip(&cursor, 3 * word);
	table->functions = section->offset + cursor_unsigned(&cursor, word);
	/* Go's own linker puts Go's code first. With another, C may come before it. */
	if (table->text == 0 && !elf_file_section(file, ".init"))
		table->text = text->address;
	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) && !cursor.failed && table->text &&
	       table->count < section->size / 8;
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

bool go_table_find(const ElfFile *file, uint64_t address, Extent *extent, GString *name)
{
	GoTable table;
	if (!read_header(file, &table))
		return false;
	uint64_t low = 0, high = table.count;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		if (entry_of(file, &table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	*extent = (Extent){ entry_of(file, &table, low), entry_of(file, &table, high) };
	if (address < extent->start || address >= extent->end)
		return false;
	uint64_t record = table.functions + read_u32(file, table.functions + 8 * low + 4);
	return elf_file_read_string(file, table.names + read_u32(file, record + 4), name);
}
