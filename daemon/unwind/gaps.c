#include "daemon/unwind/gaps.h"

#include "daemon/unwind/analysis/analysis.h"
#include "daemon/unwind/plt_rules.h"

enum {
	/* How far the analysis looks beyond the page, for the rest of a function. */
	MARGIN = 32 << 10,
	LOOK_BACK = 8, /* bytes read before a function, to see whether a call ends there */
};

typedef struct {
	const ElfFile *file;
	const PagePart *part;
	UnwindFinder *finder;
	SymbolTable *exported; /* NULL until it is needed */
	uint16_t machine;
	Extent window; /* the ELF addresses that `bytes` holds */
	uint8_t *bytes;
} Gaps;

void page_part_paint(const PagePart *part, uint64_t start, uint64_t end, const Rule *rule)
{
	start = MAX(start, part->extent.start);
	end = MIN(end, part->extent.end);
	uint64_t shift = part->page_offset - part->extent.start;
	if (start < end)
		page_builder_paint(part->builder, start + shift, end + shift, rule);
}

static void paint(void *context, uint64_t start, uint64_t end, const Rule *rule)
{
	page_part_paint(((const Gaps *)context)->part, start, end, rule);
}

static void note_start(void *context, uint64_t address, uint8_t flag)
{
	const Gaps *gaps = context;
	const PagePart *part = gaps->part;
	if (address > part->extent.start && address <= part->extent.end &&
	    address >= gaps->window.start && address <= gaps->window.end &&
	    !operation_may_end_in_call(gaps->machine, gaps->bytes, address - gaps->window.start))
		page_builder_flag(part->builder,
				  address - 1 - part->extent.start + part->page_offset, flag);
}

static bool is_function(void *context, uint64_t address)
{
	const Gaps *gaps = context;
	uint64_t start, end;
	return plt_holds(gaps->file, address) ||
	       (unwind_finder_find(gaps->finder, address, &start, &end) && start == address);
}

static bool is_exported(void *context, uint64_t address)
{
	Gaps *gaps = context;
	gaps->exported = gaps->exported ?: symbol_table_new(gaps->file, SHT_DYNSYM);
	g_autoptr(GString) name = g_string_new(NULL);
	Extent extent;
	return symbol_table_find(gaps->exported, address, &extent, name) && extent.start == address;
}

static void analyse(Gaps *gaps, uint64_t start, uint64_t end)
{
	start = MAX(start, gaps->window.start);
	end = MIN(end, gaps->window.end);
	if (start >= end || end <= gaps->part->extent.start || start > gaps->part->extent.end)
		return;
	bool is_vdso = elf_file_info(gaps->file)->kind == IMAGE_VDSO;
	CodeWithoutCfi code = { .machine = gaps->machine,
				.bytes = gaps->bytes + (start - gaps->window.start),
				.size = end - start,
				.address = start,
				.program_entry = is_vdso ? 0 : elf_file_entry(gaps->file),
				.lookup = { is_function, gaps, is_exported } };
	analyse_code(&code, &(AnalysisOutput){ paint, note_start, gaps });
}

/* The addresses of a segment's executable sections. It may hold headers and constants too. */
static Extent code_in(const ElfFile *file, const Segment *segment)
{
	Extent whole = { segment->address, segment->address + segment->size };
	Extent code = { UINT64_MAX, 0 };
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++) {
		if (sections[i].flags & SHF_EXECINSTR &&
		    sections[i].address - whole.start < segment->size) {
			code.start = MIN(code.start, sections[i].address);
			code.end = MAX(code.end, sections[i].address + sections[i].size);
		}
	}
	return code.start < code.end ? (Extent){ code.start, MIN(code.end, whole.end) } : whole;
}

static void add_extent(void *covered, const UnwindEntry *entry)
{
	g_array_append_vals(covered, &(Extent){ entry->start, entry->end }, 1);
}

static int compare_starts(const void *left, const void *right)
{
	const Extent *a = left, *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

static bool covers(const GArray *covered, uint64_t address)
{
	for (guint i = 0; i < covered->len; i++) {
		Extent extent = g_array_index(covered, Extent, i);
		if (address >= extent.start && address < extent.end)
			return true;
	}
	return false;
}

/* What has to be read: the part, and more where a gap runs over its edge. */
static Extent find_window(const Gaps *gaps, const UnwindEntries *entries, GArray *covered)
{
	Extent part = gaps->part->extent, code = code_in(gaps->file, gaps->part->segment);
	uint64_t before = covers(covered, part.start) ? LOOK_BACK : MARGIN;
	uint64_t after = covers(covered, part.end - 1) && covers(covered, part.end) ? 0 : MARGIN;
	Extent window = { MAX(part.start - MIN(before, part.start), code.start),
			  MIN(part.end + MIN(after, UINT64_MAX - part.end), code.end) };
	if (before == MARGIN)
		unwind_entries_visit(entries, window.start, part.start, add_extent, covered);
	if (after)
		unwind_entries_visit(entries, part.end, window.end, add_extent, covered);
	return window;
}

void gaps_paint(const ElfFile *file, const UnwindEntries *entries, const PagePart *part,
		GArray *covered)
{
	Gaps gaps = { .file = file, .part = part, .machine = elf_file_info(file)->machine };
	gaps.window = find_window(&gaps, entries, covered);
	if (gaps.window.start >= gaps.window.end)
		return;
	size_t size = gaps.window.end - gaps.window.start;
	g_autofree uint8_t *bytes = gaps.bytes = g_malloc(size);
	if (!elf_file_read(file,
			   part->segment->offset + (gaps.window.start - part->segment->address),
			   bytes, size))
		return;

	g_array_sort(covered, compare_starts);
	gaps.finder = unwind_finder_new(entries);
	uint64_t start = gaps.window.start;
	for (guint i = 0; i < covered->len; i++) {
		Extent extent = g_array_index(covered, Extent, i);
		analyse(&gaps, start, extent.start);
		note_start(&gaps, extent.start, RULE_BEFORE_FUNCTION);
		start = MAX(start, extent.end);
	}
	analyse(&gaps, start, gaps.window.end);
	unwind_finder_free(gaps.finder);
	g_clear_pointer(&gaps.exported, symbol_table_free);
}
