#include "libsample/image/symbol_table.h"

#include "libsample/image/cursor.h"

enum {
	BATCH = 2048,
	MAX_SYMBOLS = 1 << 25,
	MAX_WHOLE_SYMBOLS = 1 << 18, /* an index of 4 MiB, and as much again to sort it */
	HIDDEN_VERSION = 0x8000,
};

/* Flags of a range, whose value is the offset of its name. */
enum {
	WEAK = 1,
	OLD_VERSION = 2,
	LOCAL = 4
};

struct SymbolTable {
	const ElfFile *file;
	const ElfSection *symbols, *strings;
	size_t entry_size;
	RangeIndex index;
	bool is_narrow;
};

typedef void RangeVisitor(void *context, Range range);

/* The bounds of the symbols that start after one wanted address, and at or before the next. */
typedef struct {
	uint64_t first_start, last_start, last_end;
} SymbolGroup;

typedef struct {
	Addresses wanted;
	SymbolGroup *groups; /* one more than there are addresses */
	RangeIndex *index;
} Narrowing;

static inline Elf64_Sym parse_symbol(Cursor *cursor, size_t entry_size)
{
	Elf64_Sym symbol = { .st_name = cursor_u32(cursor) };
	if (entry_size == sizeof(Elf32_Sym)) {
		symbol.st_value = cursor_u32(cursor);
		symbol.st_size = cursor_u32(cursor);
	}
	symbol.st_info = cursor_u8(cursor);
	symbol.st_other = cursor_u8(cursor);
	symbol.st_shndx = cursor_u16(cursor);
	if (entry_size == sizeof(Elf64_Sym)) {
		symbol.st_value = cursor_u64(cursor);
		symbol.st_size = cursor_u64(cursor);
	}
	return symbol;
}

static bool has_code_at(const ElfSection *section, uint64_t address)
{
	return (section->flags & SHF_EXECINSTR) && address - section->address < section->size;
}

static bool is_code(const Elf64_Sym *symbol, const ElfSection *sections, size_t count)
{
	int type = ELF64_ST_TYPE(symbol->st_info);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !symbol->st_name ||
	    symbol->st_size > RANGE_MAX_SIZE || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_shndx == SHN_ABS)
		return false;
	if (symbol->st_shndx < count && has_code_at(&sections[symbol->st_shndx], symbol->st_value))
		return true;
	/* The sections that stand in for missing ones are few, and have other numbers. */
	for (size_t i = 0; i < MIN(count, 64); i++)
		if (has_code_at(&sections[i], symbol->st_value))
			return true;
	return false;
}

static const ElfSection *section_of_type(const ElfFile *file, uint32_t type)
{
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++)
		if (sections[i].type == type)
			return &sections[i];
	return NULL;
}

static void visit_batch(const SymbolTable *table, Cursor symbols, Cursor versions,
			RangeVisitor *visit, void *context)
{
	size_t count;
	const ElfSection *sections = elf_file_sections(table->file, &count);
	while (cursor_left(&symbols)) {
		Elf64_Sym symbol = parse_symbol(&symbols, table->entry_size);
		bool hidden = cursor_u16(&versions) & HIDDEN_VERSION;
		if (!is_code(&symbol, sections, count))
			continue;
		int binding = ELF64_ST_BIND(symbol.st_info);
		unsigned flags = (binding == STB_LOCAL ? LOCAL : 0) |
				 (binding == STB_WEAK ? WEAK : 0) | (hidden ? OLD_VERSION : 0);
		visit(context, (Range){ symbol.st_value, symbol.st_size, flags, symbol.st_name });
	}
}

static void visit_symbols(const SymbolTable *table, RangeVisitor *visit, void *context)
{
	const ElfSection *versions = table->symbols->type == SHT_DYNSYM
					     ? section_of_type(table->file, SHT_GNU_versym)
					     : NULL;
	uint64_t total = MIN(table->symbols->size / table->entry_size, MAX_SYMBOLS);
	g_autofree void *batch = g_malloc(BATCH * table->entry_size);
	for (uint64_t first = 0; first < total; first += BATCH) {
		size_t size = MIN(BATCH, total - first) * table->entry_size;
		if (!elf_file_read(table->file, table->symbols->offset + first * table->entry_size,
				   batch, size))
			break;
		uint16_t numbers[BATCH];
		size_t numbers_size = 0;
		if (versions)
			numbers_size = elf_file_read_some(
				table->file, versions->offset + first * sizeof *numbers, numbers,
				sizeof numbers);
		visit_batch(table, cursor_over(batch, size), cursor_over(numbers, numbers_size),
			    visit, context);
	}
}

static void keep_any(void *index, Range range)
{
	range_index_add(index, range);
}

static void measure_group(void *context, Range range)
{
	Narrowing *narrowing = context;
	SymbolGroup *group = &narrowing->groups[addresses_before(narrowing->wanted, range.start)];
	group->first_start = MIN(group->first_start ?: UINT64_MAX, range.start);
	group->last_start = MAX(group->last_start, range.start);
	group->last_end = MAX(group->last_end, range.size ? range.start + range.size : 0);
}

/*
 * Keeps the symbols that cover a wanted address, and those that decide its label: the last to start
 * before the address is the label, the first after it ends the label, and a function that covers
 * the label rules it out.
 */
static void keep_if_needed(void *context, Range range)
{
	Narrowing *narrowing = context;
	const SymbolGroup *group =
		&narrowing->groups[addresses_before(narrowing->wanted, range.start)];
	if (range.start == group->first_start || range.start == group->last_start ||
	    range.start + range.size == group->last_end ||
	    addresses_any_within(narrowing->wanted, range.start, range.size))
		range_index_add(narrowing->index, range);
}

static void index_symbols(SymbolTable *table, Addresses wanted)
{
	table->is_narrow =
		wanted.at && table->symbols->size / table->entry_size > MAX_WHOLE_SYMBOLS;
	if (table->is_narrow) {
		g_autofree SymbolGroup *groups = g_new0(SymbolGroup, wanted.count + 1);
		Narrowing narrowing = { wanted, groups, &table->index };
		visit_symbols(table, measure_group, &narrowing);
		visit_symbols(table, keep_if_needed, &narrowing);
	} else {
		visit_symbols(table, keep_any, &table->index);
	}
	range_index_sort(&table->index);
}

SymbolTable *symbol_table_new(const ElfFile *file, uint32_t type)
{
	return symbol_table_new_for(file, type, (Addresses){ 0 });
}

SymbolTable *symbol_table_new_for(const ElfFile *file, uint32_t type, Addresses wanted)
{
	SymbolTable *table = g_new0(SymbolTable, 1);
	table->file = file;
	table->entry_size = elf_file_is_64_bit(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	const ElfSection *symbols = section_of_type(file, type);
	if (symbols && symbols->link < count && sections[symbols->link].type == SHT_STRTAB) {
		table->symbols = symbols;
		table->strings = &sections[symbols->link];
		index_symbols(table, wanted);
	}
	return table;
}

void symbol_table_free(SymbolTable *table)
{
	range_index_clear(&table->index);
	g_free(table);
}

bool symbol_table_is_narrow(const SymbolTable *table)
{
	return table->is_narrow;
}

size_t symbol_table_memory(const SymbolTable *table)
{
	return sizeof *table + range_index_memory(&table->index);
}

/* arm64 marks the starts of code and data with symbols named $x and $d, which name nothing. */
static bool read_name(const SymbolTable *table, uint32_t offset, GString *name)
{
	return offset < table->strings->size &&
	       elf_file_read_string(table->file, table->strings->offset + offset, name) &&
	       !(name->str[0] == '$' && (name->len == 2 || name->str[2] == '.'));
}

/* Lower is better: exported, current, few leading underscores, strong, and short. */
static uint64_t obscurity(const Range *range, const GString *name)
{
	const char *version = strchr(name->str, '@');
	bool old = (range->flags & OLD_VERSION) || (version && version[1] != '@');
	return (uint64_t)((range->flags & LOCAL) != 0) << 50 | (uint64_t)old << 49 |
	       (uint64_t)strspn(name->str, "_") << 33 | (uint64_t)(range->flags & WEAK) << 32 |
	       strcspn(name->str, "@");
}

/*
 * Finds the best name among the ranges that start where `last` does. If `last` has a size, only
 * those that hold `address` count.
 */
static const Range *best_alias(const SymbolTable *table, const Range *last, uint64_t address,
			       GString *name)
{
	const Range *best = NULL;
	uint64_t least = UINT64_MAX;
	g_autoptr(GString) other = g_string_new(NULL);
	size_t reach = MIN((size_t)(last - table->index.ranges) + 1, RANGE_INDEX_REACH);
	for (size_t back = 0; back < reach && (last - back)->start == last->start; back++) {
		const Range *range = last - back;
		if ((last->size && !range_holds(range, address)) ||
		    !read_name(table, range->value, other))
			continue;
		uint64_t score = obscurity(range, other);
		if (score < least || (score == least && strcmp(other->str, name->str) < 0)) {
			best = range;
			least = score;
			g_string_assign(name, other->str);
		}
	}
	return best;
}

bool symbol_table_find(const SymbolTable *table, uint64_t address, Extent *extent, GString *name)
{
	const Range *range = range_index_find(&table->index, address);
	range = range ? best_alias(table, range, address, name) : NULL;
	if (range)
		*extent = (Extent){ range->start, range->start + range->size };
	return range != NULL;
}

static uint64_t end_of_code_at(const ElfFile *file, uint64_t address)
{
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++)
		if (has_code_at(&sections[i], address))
			return sections[i].address + sections[i].size;
	return address;
}

bool symbol_table_find_label(const SymbolTable *table, uint64_t address, Extent *extent,
			     GString *name)
{
	const RangeIndex *index = &table->index;
	size_t rank = range_index_rank(index, address);
	if (rank == 0 || index->ranges[rank - 1].size)
		return false;
	const Range *label = best_alias(table, &index->ranges[rank - 1], address, name);
	if (!label)
		return false;
	/* A label at or inside a function says nothing of what follows that function. */
	if (range_index_find(index, label->start))
		return false;
	*extent = (Extent){ label->start, end_of_code_at(table->file, label->start) };
	if (rank < index->count)
		extent->end = MIN(extent->end, index->ranges[rank].start);
	return address < extent->end;
}

bool symbol_table_name(const SymbolTable *table, uint64_t number, GString *name)
{
	uint8_t bytes[sizeof(Elf64_Sym)];
	if (!table->symbols || number >= table->symbols->size / table->entry_size ||
	    !elf_file_read(table->file, table->symbols->offset + number * table->entry_size, bytes,
			   table->entry_size))
		return false;
	Cursor cursor = cursor_over(bytes, table->entry_size);
	return read_name(table, parse_symbol(&cursor, table->entry_size).st_name, name);
}

bool symbol_table_address_of(const SymbolTable *table, const char *name, uint64_t *address)
{
	uint64_t least = UINT64_MAX;
	size_t length = strlen(name);
	g_autoptr(GString) other = g_string_new(NULL);
	for (size_t i = 0; i < table->index.count; i++) {
		const Range *range = &table->index.ranges[i];
		if (read_name(table, range->value, other) && strcspn(other->str, "@") == length &&
		    g_str_has_prefix(other->str, name) && obscurity(range, other) < least) {
			least = obscurity(range, other);
			*address = range->start;
		}
	}
	return least != UINT64_MAX;
}
