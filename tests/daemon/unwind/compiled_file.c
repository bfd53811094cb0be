#include "tests/daemon/unwind/compiled_file.h"

CompiledFile *compiled_file_open(const char *path)
{
	g_autoptr(GError) error = NULL;
	CompiledFile *compiled = g_new(CompiledFile, 1);
	compiled->file = g_str_equal(path, "[vdso]") ? elf_file_own_vdso(&error)
						     : elf_file_open(path, 0, &error);
	g_assert_no_error(error);
	compiled->compiler = rule_compiler_new(compiled->file);
	compiled->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return compiled;
}

void compiled_file_free(CompiledFile *compiled)
{
	g_hash_table_unref(compiled->pages);
	rule_compiler_free(compiled->compiler);
	elf_file_unref(compiled->file);
	g_free(compiled);
}

static FoundCode code_in_page(CompiledFile *compiled, uint64_t number, uint64_t file_offset)
{
	RulePage *page = g_hash_table_lookup(compiled->pages, GSIZE_TO_POINTER(number));
	if (!page) {
		page = rule_compiler_compile(compiled->compiler, number);
		g_hash_table_insert(compiled->pages, GSIZE_TO_POINTER(number), page);
	}
	return (FoundCode){ CODE_HAS_RULES, page, .file_offset = file_offset };
}

FoundCode compiled_file_code(CompiledFile *compiled, uint64_t file_offset)
{
	return code_in_page(compiled, rule_page_number(file_offset), file_offset);
}

FoundCode compiled_file_text(CompiledFile *compiled, uint64_t file_offset)
{
	return code_in_page(compiled, rule_text_number(file_offset), file_offset);
}

const Rule *compiled_file_rule(CompiledFile *compiled, uint64_t address)
{
	uint64_t offset;
	g_assert_true(elf_file_offset_of(compiled->file, address, &offset));
	return rule_page_find(compiled_file_code(compiled, offset).page, offset);
}
