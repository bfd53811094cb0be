#include "libsample/image/function_table.h"

#include "libsample/image/cursor.h"
#include "libsample/image/gnat.h"
#include "libsample/image/go_table.h"
#include "libsample/image/identity.h"
#include "libsample/image/mini_debug_info.h"
#include "libsample/image/plt.h"
#include "libsample/image/unwind_entries.h"

/* Each index is built when a lookup first gets as far as it. */
struct FunctionTable {
	ElfFile *file;
	GString *name;
	GArray *expected; /* of ELF addresses, ascending; NULL before function_table_expect() */
	SymbolTable *symtab, *dynsym;
	Plt *plt;
	bool mini_file_sought;
	ElfFile *mini_file;
	SymbolTable *mini_symtab;
	bool go_table_sought;
	GoTable go_table;
	GnatUse gnat;
	UnwindEntries *entries;
	UnwindFinder *finder;
};

FunctionTable *function_table_new(ElfFile *file)
{
	FunctionTable *table = g_new0(FunctionTable, 1);
	table->file = elf_file_ref(file);
	table->name = g_string_new(NULL);
	return table;
}

void function_table_free(FunctionTable *table)
{
	if (!table)
		return;
	g_clear_pointer(&table->symtab, symbol_table_free);
	g_clear_pointer(&table->dynsym, symbol_table_free);
	g_clear_pointer(&table->plt, plt_free);
	g_clear_pointer(&table->mini_symtab, symbol_table_free);
	g_clear_pointer(&table->mini_file, elf_file_unref);
	g_clear_pointer(&table->finder, unwind_finder_free);
	g_clear_pointer(&table->entries, unwind_entries_free);
	g_clear_pointer(&table->expected, g_array_unref);
	elf_file_unref(table->file);
	g_string_free(table->name, TRUE);
	g_free(table);
}

static void drop_if_narrow(SymbolTable **symbols)
{
	if (*symbols && symbol_table_is_narrow(*symbols))
		g_clear_pointer(symbols, symbol_table_free);
}

void function_table_expect(FunctionTable *table, const uint64_t *offsets, size_t count)
{
	drop_if_narrow(&table->symtab);
	drop_if_narrow(&table->dynsym);
	g_clear_pointer(&table->expected, g_array_unref);
	table->expected = g_array_sized_new(false, false, sizeof(uint64_t), count + 1);
	for (size_t i = 0; i < count; i++) {
		uint64_t address;
		if (image_info_address_of(elf_file_info(table->file), offsets[i], &address))
			g_array_append_val(table->expected, address);
	}
	g_array_sort(table->expected, addresses_compare);
}

size_t function_table_memory(const FunctionTable *table)
{
	const SymbolTable *symbols[] = { table->symtab, table->dynsym, table->mini_symtab };
	size_t bytes =
		sizeof *table + (table->expected ? table->expected->len * sizeof(uint64_t) : 0);
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		bytes += symbols[i] ? symbol_table_memory(symbols[i]) : 0;
	return bytes + (table->mini_file ? elf_file_info(table->mini_file)->size : 0) +
	       (table->entries ? unwind_entries_size(table->entries) : 0);
}

static SymbolTable *read_symbols(const FunctionTable *table, uint32_t type)
{
	const GArray *expected = table->expected;
	return symbol_table_new_for(
		table->file, type,
		expected ? (Addresses){ (const uint64_t *)expected->data, expected->len }
			 : (Addresses){ 0 });
}

static const SymbolTable *symtab(FunctionTable *table)
{
	if (!table->symtab)
		table->symtab = read_symbols(table, SHT_SYMTAB);
	return table->symtab;
}

static const SymbolTable *dynsym(FunctionTable *table)
{
	if (!table->dynsym)
		table->dynsym = read_symbols(table, SHT_DYNSYM);
	return table->dynsym;
}

static const UnwindEntries *entries(FunctionTable *table)
{
	if (!table->entries)
		table->entries = unwind_entries_new(table->file);
	return table->entries;
}

static bool find_in_symtab(FunctionTable *table, uint64_t address, Extent *extent)
{
	return symbol_table_find(symtab(table), address, extent, table->name);
}

static bool find_in_dynsym(FunctionTable *table, uint64_t address, Extent *extent)
{
	return symbol_table_find(dynsym(table), address, extent, table->name);
}

static bool find_in_plt(FunctionTable *table, uint64_t address, Extent *extent)
{
	if (!table->plt)
		table->plt = plt_new(table->file);
	PltStub stub;
	if (!plt_find(table->plt, address, &stub))
		return false;
	bool named = stub.symbol ? symbol_table_name(dynsym(table), stub.symbol, table->name)
				 : stub.resolver && (find_in_symtab(table, stub.resolver, extent) ||
						     find_in_dynsym(table, stub.resolver, extent));
	g_string_truncate(table->name, named ? strcspn(table->name->str, "@") : 0);
	if (named)
		g_string_append(table->name, "@plt");
	*extent = stub.extent;
	return true;
}

static bool find_in_mini_debug_info(FunctionTable *table, uint64_t address, Extent *extent)
{
	if (!table->mini_file_sought) {
		table->mini_file_sought = true;
		table->mini_file = mini_debug_info_open(table->file);
		if (table->mini_file)
			table->mini_symtab = symbol_table_new(table->mini_file, SHT_SYMTAB);
	}
	return table->mini_symtab &&
	       symbol_table_find(table->mini_symtab, address, extent, table->name);
}

static bool find_in_go_table(FunctionTable *table, uint64_t address, Extent *extent)
{
	if (!table->go_table_sought)
		table->go_table = go_table_of(table->file);
	table->go_table_sought = true;
	return go_table_find(&table->go_table, table->file, address, extent, table->name);
}

static void end_at_later_entry(void *context, const UnwindEntry *entry)
{
	Extent *extent = context;
	if (entry->start > extent->start)
		extent->end = MIN(extent->end, entry->start);
}

/* Local symbols may have been stripped, so a label also ends where another unwind entry starts. */
static bool find_label(FunctionTable *table, uint64_t address, Extent *extent)
{
	if (!symbol_table_find_label(symtab(table), address, extent, table->name))
		return false;
	unwind_entries_visit(entries(table), extent->start, extent->end, end_at_later_entry,
			     extent);
	return address < extent->end;
}

static bool find_unwind_entry(FunctionTable *table, uint64_t address, Extent *extent)
{
	g_string_truncate(table->name, 0);
	if (!table->finder)
		table->finder = unwind_finder_new(entries(table));
	return unwind_finder_find(table->finder, address, &extent->start, &extent->end);
}

/* In many kernels, what the x86 vDSO exports is one jump to a body that has no symbol. */
static bool find_vdso_body(FunctionTable *table, uint64_t address, Extent *extent)
{
	enum {
		JUMP = 0xe9,
		JUMP_SIZE = 5,
		ENDBR_SIZE = 4
	};
	const ImageInfo *info = elf_file_info(table->file);
	const Segment *code = &info->segments[0];
	if (info->kind != IMAGE_VDSO || !find_unwind_entry(table, address, extent))
		return false;
	g_autoptr(GBytes) bytes = elf_file_read_bytes(table->file, code->offset, code->size);
	Cursor cursor =
		bytes ? cursor_over(g_bytes_get_data(bytes, NULL), code->size) : (Cursor){ 0 };
	for (uint64_t next = code->address + JUMP_SIZE; cursor_left(&cursor) >= JUMP_SIZE; next++) {
		bool is_jump = cursor_u8(&cursor) == JUMP;
		Cursor operand = cursor;
		Extent stub;
		if (is_jump && next + (int32_t)cursor_u32(&operand) == extent->start &&
		    find_in_dynsym(table, next - JUMP_SIZE, &stub) &&
		    stub.end - stub.start <= ENDBR_SIZE + JUMP_SIZE)
			return true;
	}
	return false;
}

/* These are tried in order, and the first that knows an address wins. */
static const struct {
	NameSource source;
	bool (*find)(FunctionTable *table, uint64_t address, Extent *extent);
} finders[] = {
	{ NAMES_PLT, find_in_plt },	      { NAMES_SYMTAB, find_in_symtab },
	{ NAMES_DYNSYM, find_in_dynsym },     { NAMES_MINI_DEBUG_INFO, find_in_mini_debug_info },
	{ NAMES_GO_TABLE, find_in_go_table }, { NAMES_SYMTAB, find_label },
	{ NAMES_DYNSYM, find_vdso_body },
};

static Function function_in(Extent extent, const GString *name, NameSource source)
{
	return (Function){ .start = extent.start,
			   .size = extent.end - extent.start,
			   .name = name->len ? name->str : NULL,
			   .source = name->len ? source : NAMES_UNWIND_ENTRY };
}

static bool find_listed(FunctionTable *table, uint64_t address, Function *function)
{
	Extent extent;
	for (size_t i = 0; i < G_N_ELEMENTS(finders); i++)
		if (finders[i].find(table, address, &extent)) {
			bool is_ada = gnat_is_symbol(table->file, table->name->str, &table->gnat);
			*function = function_in(extent, table->name,
						is_ada ? NAMES_GNAT : finders[i].source);
			return true;
		}
	return false;
}

bool function_table_is_current(const FunctionTable *table)
{
	return elf_file_is_unchanged(table->file);
}

bool function_table_find_name(FunctionTable *table, uint64_t address, Function *function)
{
	return find_listed(table, address, function) && function->name &&
	       function_table_is_current(table);
}

bool function_table_find(FunctionTable *table, uint64_t offset, Function *function)
{
	uint64_t address;
	if (!image_info_address_of(elf_file_info(table->file), offset, &address))
		return false;
	if (!find_listed(table, address, function)) {
		Extent extent;
		if (!find_unwind_entry(table, address, &extent))
			return false;
		*function = function_in(extent, table->name, NAMES_UNWIND_ENTRY);
	}
	uint64_t into = address - function->start;
	function->start = offset - into;
	return into <= offset;
}
