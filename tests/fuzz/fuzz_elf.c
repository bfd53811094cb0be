/* Any file may be mapped and run, and every function that is found holds the offset asked for. */
#include "libsample/image/function_table.h"
#include "tests/fuzz/fuzz.h"

static void look_up(FunctionTable *table, uint64_t offset)
{
	Function function;
	if (function_table_find(table, offset, &function))
		g_assert(offset - function.start < function.size &&
			 (!function.name || *function.name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(ElfFile) file =
		elf_file_from_bytes(bytes, size % 2 ? IMAGE_VDSO : IMAGE_USER, "", NULL);
	if (!file)
		return 0;
	g_autoptr(FunctionTable) table = function_table_new(file);
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < MIN(count, 32); i++)
		for (size_t into = 0; into < 64; into += 20)
			look_up(table, sections[i].offset + into);
	return 0;
}
