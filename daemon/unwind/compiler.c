#include "daemon/unwind/compiler.h"

#include "daemon/unwind/analysis/operation.h"
#include "daemon/unwind/compact_rule.h"
#include "daemon/unwind/gaps.h"
#include "daemon/unwind/general_rule.h"
#include "daemon/unwind/go_entries.h"
#include "daemon/unwind/plt_rules.h"

enum {
	/* Start-up code without CFI runs to the next entry, if that is near. */
	LONGEST_START_CODE = 256,
	SHORTEST_START_CODE = 32,
	/* glibc's struct pthread_unwind_buf, which a thread's first function keeps in its frame. */
	THREAD_START_FRAME = 104,
};

struct RuleCompiler {
	const ElfFile *file;
	UnwindEntries *entries;
	uint16_t machine;
	bool is_go, is_glibc;
	GoTable go_table;
	uint64_t start_code, start_code_end;
};

/* Where to paint, and the entry whose rows are being painted. */
typedef struct {
	const RuleCompiler *compiler;
	PagePart part;
	GArray *covered; /* the Extents of the entries so far */
	const UnwindEntry *entry;
	Rule compact;
	uint8_t flags;
	uint32_t in_red_zone; /* a bit for each register */
} Canvas;

static void note_first_start(void *context, const UnwindEntry *entry)
{
	uint64_t *first = context;
	*first = MIN(*first, entry->start);
}

/*
 * Finds the start-up code, for a build that cannot analyse instructions. No CFI says that stacks
 * end at the dynamic linker's entry.
 */
static void find_start_code(RuleCompiler *compiler)
{
	uint64_t start = elf_file_entry(compiler->file), next = UINT64_MAX;
	if (!start || compiler->is_go || elf_file_info(compiler->file)->kind == IMAGE_VDSO)
		return;
	unwind_entries_visit(compiler->entries, start, start + LONGEST_START_CODE, note_first_start,
			     &next);
	compiler->start_code = start;
	compiler->start_code_end = next == UINT64_MAX ? start + SHORTEST_START_CODE : next;
}

RuleCompiler *rule_compiler_new(const ElfFile *file)
{
	RuleCompiler *compiler = g_new0(RuleCompiler, 1);
	compiler->file = file;
	uint16_t machine = elf_file_info(file)->machine;
	if (!elf_file_is_64_bit(file) || (machine != EM_X86_64 && machine != EM_AARCH64))
		return compiler;
	compiler->machine = machine;
	compiler->entries = unwind_entries_new(file);
	compiler->go_table = go_table_of(file);
	compiler->is_go =
		elf_file_section(file, ".go.buildinfo") || elf_file_section(file, ".gopclntab");
	compiler->is_glibc = elf_file_section(file, ".gnu.warning.gets");
	find_start_code(compiler);
	return compiler;
}

void rule_compiler_free(RuleCompiler *compiler)
{
	if (!compiler)
		return;
	unwind_entries_free(compiler->entries);
	g_free(compiler);
}

void rule_compiler_use_debug_frames(RuleCompiler *compiler, GBytes *frames)
{
	if (!frames || !compiler->entries)
		return;
	unwind_entries_use_debug_frames(compiler->entries, compiler->file, frames);
	find_start_code(compiler);
}

size_t rule_compiler_size(const RuleCompiler *compiler)
{
	return sizeof *compiler + (compiler->entries ? unwind_entries_size(compiler->entries) : 0);
}

static void paint(void *context, uint64_t start, uint64_t end, const Rule *rule)
{
	page_part_paint(&((const Canvas *)context)->part, start, end, rule);
}

/*
 * A register that was saved below the stack pointer is live in the red zone. One that the stack
 * pointer has since risen above has been popped.
 */
static void track_red_zone(Canvas *canvas, const FrameRow *row)
{
	bool from_sp = row->cfa.kind == COLUMN_REGISTER &&
		       row->cfa.number == machine_sp(canvas->compiler->machine);
	uint32_t candidates = (canvas->in_red_zone | row->touched) & row->changed;
	canvas->in_red_zone = 0;
	for (; from_sp && candidates; candidates &= candidates - 1) {
		const Column *column = &row->columns[__builtin_ctz(candidates)];
		if (column->kind == COLUMN_AT_OFFSET &&
		    (int64_t)column->offset + row->cfa.offset < 0)
			canvas->in_red_zone |= candidates & -candidates;
	}
}

static void paint_row(void *context, uint64_t start, uint64_t end, const FrameRow *row)
{
	Canvas *canvas = context;
	track_red_zone(canvas, row);
	compact_rule_advance(&canvas->compact, canvas->entry, row, canvas->compiler->machine);
	if (end <= canvas->part.extent.start)
		return;
	Rule rule = canvas->compact;
	if (rule.kind == RULE_GENERAL) {
		g_autoptr(GByteArray) encoded = g_byte_array_new();
		general_rule_encode(canvas->entry, row, encoded);
		rule = page_builder_add_general(canvas->part.builder, encoded);
	} else if (rule.kind == RULE_OFFSETS) {
		rule.flags |= canvas->flags | (canvas->in_red_zone ? RULE_RED_ZONE : 0);
		if (canvas->compiler->is_go && canvas->entry->from_debug_frame)
			rule.kind = RULE_GO;
	}
	paint(canvas, start, end, &rule);
}

typedef struct {
	int32_t size;
	bool is_entered, shrinks;
} FrameShape;

static void measure_frame(void *context, uint64_t start, uint64_t end, const FrameRow *row)
{
	(void)start, (void)end;
	FrameShape *shape = context;
	shape->is_entered |= row->cfa.offset <= 8;
	shape->shrinks |= row->cfa.offset < shape->size;
	shape->size = row->cfa.offset;
}

/*
 * Whether this is glibc's function that calls main() or a thread's routine, where a chain of frame
 * pointers stops. Stripped glibc has no names for these two, but they stand out: they hold a jump
 * buffer and never return.
 */
static bool starts_threads(const RuleCompiler *compiler, const UnwindEntry *entry)
{
	FrameShape shape = { 0 };
	if (compiler->is_glibc)
		frame_rows_visit(entry, compiler->machine, entry->end, measure_frame, &shape);
	return shape.is_entered && !shape.shrinks && shape.size > THREAD_START_FRAME;
}

static void paint_entry(void *context, const UnwindEntry *entry)
{
	Canvas *canvas = context;
	g_array_append_vals(canvas->covered, &(Extent){ entry->start, entry->end }, 1);
	canvas->entry = entry;
	canvas->in_red_zone = 0;
	canvas->flags = starts_threads(canvas->compiler, entry) ? RULE_STARTS_THREAD : 0;
	frame_rows_visit(entry, canvas->compiler->machine, canvas->part.extent.end, paint_row,
			 canvas);
}

static void paint_segment(const RuleCompiler *compiler, PageBuilder *builder,
			  const Segment *segment, uint64_t page_start)
{
	uint64_t first = MAX(segment->offset, page_start), skipped = first - segment->offset;
	if (skipped >= segment->size || first - page_start >= RULE_PAGE_SIZE)
		return;
	uint32_t page_offset = first - page_start;
	uint64_t start = segment->address + skipped;
	uint64_t end = start + MIN(segment->size - skipped, RULE_PAGE_SIZE - page_offset);
	if (end + 1 <= start)
		return;
	g_autoptr(GArray) covered = g_array_new(false, false, sizeof(Extent));
	Canvas canvas = { .compiler = compiler,
			  .part = { builder, segment, { start, end }, page_offset },
			  .covered = covered };
	if (!unwind_entries_visit(compiler->entries, start, end + 1, paint_entry, &canvas)) {
		paint(&canvas, start, end, &(Rule){ .kind = RULE_UNKNOWN });
		return;
	}
	/* Go moves its stacks, and keeps frame pointers wherever it has no CFI. */
	if (compiler->is_go)
		go_entries_visit(&compiler->go_table, compiler->file, start, end, paint, &canvas);
	else
		gaps_paint(compiler->file, compiler->entries, &canvas.part, covered);
	if (!operation_can_decode(compiler->machine))
		paint(&canvas, compiler->start_code, compiler->start_code_end,
		      &(Rule){ .kind = RULE_END });
	plt_rules_visit(compiler->file, start, end, paint, &canvas);
}

static RulePage *read_text(const ElfFile *file, uint64_t offset)
{
	RulePage *page = g_malloc0(sizeof *page + RULE_TEXT_SIZE + RULE_TEXT_OVERLAP);
	page->size = sizeof *page + elf_file_read_some(file, offset, (char *)page + sizeof *page,
						       RULE_TEXT_SIZE + RULE_TEXT_OVERLAP);
	return page;
}

RulePage *rule_compiler_compile(const RuleCompiler *compiler, uint64_t number)
{
	if (number & RULE_TEXT_FLAG)
		return read_text(compiler->file, (number & ~RULE_TEXT_FLAG) * RULE_TEXT_SIZE);
	if (!compiler->machine)
		return page_builder_finish(page_builder_new(&(Rule){ .kind = RULE_UNKNOWN }));
	Rule background = { .kind = compiler->is_go ? RULE_GO : RULE_FRAME_POINTER };
	PageBuilder *builder = page_builder_new(&background);
	const ImageInfo *info = elf_file_info(compiler->file);
	for (size_t i = 0; i < info->segment_count; i++)
		paint_segment(compiler, builder, &info->segments[i], number << RULE_PAGE_BITS);
	return page_builder_finish(builder);
}
