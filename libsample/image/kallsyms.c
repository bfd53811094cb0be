#include "libsample/image/kallsyms.h"

#include "libsample/image/range_index.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	LINE_SIZE = 1024,
	PAGE = 4096,
	LARGEST_FUNCTION = 256 << 10,
};

/*
 * Flags of a range, whose value is the offset of its name. A range with neither flag is no
 * function, and only ends the one before it.
 */
enum {
	LOCAL_CODE = 1,
	GLOBAL_CODE = 2
};

/* The names follow the ranges. */
typedef struct {
	uint64_t count;
	Range ranges[];
} Packed;

typedef struct {
	char text[LINE_SIZE];
	uint64_t address;
	char type;
	const char *name;
	const char *module; /* NULL in the kernel proper */
} Line;

/* ADDRESS TYPE NAME, then for a module a tab and [MODULE]. */
static bool read_line(FILE *file, Line *line)
{
	while (fgets_unlocked(line->text, sizeof line->text, file)) {
		char *rest;
		line->address = strtoull(line->text, &rest, 16);
		if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
			continue;
		line->type = rest[1];
		rest += 3;
		line->name = strsep(&rest, "\t\n");
		line->module = NULL;
		if (rest && *rest++ == '[')
			line->module = strsep(&rest, "]");
		return true;
	}
	return false;
}

uint64_t kallsyms_address(const char *path, const char *symbol)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return 0;
	uint64_t address = 0;
	Line line;
	while (read_line(file, &line))
		if (g_str_equal(line.name, symbol)) {
			address = line.address;
			break;
		}
	fclose(file);
	return address;
}

/* Padding before a function has a symbol of its own, and so do the ends of sections. */
static unsigned flags_of(const Line *line)
{
	if (!strchr("tTwW", line->type) || line->name[0] == '$' ||
	    (line->name[0] == '_' &&
	     (g_str_has_prefix(line->name, "__pfx_") || g_str_has_prefix(line->name, "__cfi_") ||
	      g_str_equal(line->name, "_etext") || g_str_equal(line->name, "_einittext"))))
		return 0;
	return line->type == 'T' ? GLOBAL_CODE : LOCAL_CODE;
}

static void read_symbols(FILE *file, const char *module, uint64_t base, RangeIndex *index,
			 GString *names)
{
	Line line;
	while (read_line(file, &line) && (module || !line.module) &&
	       index->count < RANGE_INDEX_MAX_COUNT) {
		if (g_strcmp0(line.module, module) != 0 || line.address < base)
			continue;
		Range range = { line.address - base, 0, flags_of(&line), names->len };
		range_index_add(index, range);
		if (range.flags)
			g_string_append_len(names, line.name, strlen(line.name) + 1);
	}
}

static bool is_better_alias(const Range *range, const Range *best, const char *names)
{
	if (!range->flags || !best->flags)
		return range->flags;
	size_t underscores = strspn(names + range->value, "_");
	size_t fewest = strspn(names + best->value, "_");
	return underscores != fewest ? underscores < fewest : range->flags >= best->flags;
}

/* Leaves one range for each function. kallsyms has no sizes, so each reaches the next symbol. */
static void keep_functions(RangeIndex *index, const char *names)
{
	size_t kept = 0;
	for (size_t i = 0; i < index->count;) {
		Range best = index->ranges[i];
		while (++i < index->count && index->ranges[i].start == best.start)
			if (is_better_alias(&index->ranges[i], &best, names))
				best = index->ranges[i];
		uint64_t gap = i < index->count ? index->ranges[i].start - best.start : UINT64_MAX;
		best.size = gap <= LARGEST_FUNCTION ? gap : PAGE - best.start % PAGE;
		if (best.flags)
			index->ranges[kept++] = best;
	}
	index->count = kept;
}

/* Clears `index`, and owns `names` from now on. */
static GBytes *pack(RangeIndex *index, GString *names)
{
	Packed head = { .count = index->count };
	if (index->count)
		g_string_prepend_len(names, (const char *)index->ranges,
				     index->count * sizeof(Range));
	g_string_prepend_len(names, (const char *)&head, sizeof head);
	range_index_clear(index);
	return g_string_free_to_bytes(names);
}

GBytes *kallsyms_pack(const char *path, const char *module, uint64_t base)
{
	FILE *file = base ? fopen(path, "re") : NULL;
	if (!file)
		return NULL;
	RangeIndex index = { 0 };
	g_autoptr(GString) block = g_string_new(NULL);
	read_symbols(file, module, base, &index, block);
	fclose(file);
	range_index_sort(&index);
	keep_functions(&index, block->str);
	bool has_functions = index.count;
	g_autoptr(GBytes) packed = pack(&index, g_steal_pointer(&block));
	return has_functions ? g_steal_pointer(&packed) : NULL;
}

uint64_t kallsyms_end(GBytes *packed)
{
	const Packed *head = g_bytes_get_data(packed, NULL);
	return head->ranges[head->count - 1].start + head->ranges[head->count - 1].size;
}

GBytes *kallsyms_slice(GBytes *packed, uint64_t start, uint64_t end)
{
	const Packed *head = g_bytes_get_data(packed, NULL);
	const char *names = (const char *)&head->ranges[head->count];
	RangeIndex all = { .ranges = (Range *)head->ranges, .count = head->count }, kept = { 0 };
	GString *block = g_string_new(NULL);
	size_t rank = range_index_rank(&all, start);
	for (size_t i = rank ? rank - 1 : 0; i < all.count && all.ranges[i].start <= end; i++) {
		Range range = all.ranges[i];
		const char *name = names + range.value;
		range.value = block->len;
		g_string_append_len(block, name, strlen(name) + 1);
		range_index_add(&kept, range);
	}
	return pack(&kept, block);
}

bool kallsyms_find(GBytes *packed, uint64_t offset, Function *function)
{
	size_t size;
	const Packed *head = g_bytes_get_data(packed, &size);
	if (size <= sizeof *head || head->count > (size - sizeof *head) / sizeof(Range))
		return false;
	const char *names = (const char *)&head->ranges[head->count];
	const char *end = (const char *)head + size;

	RangeIndex index = { .ranges = (Range *)head->ranges, .count = head->count };
	size_t rank = range_index_rank(&index, offset);
	Range range = rank ? head->ranges[rank - 1] : (Range){ 0 };
	/*
	 * The kernel's stacks give an interrupted instruction as if it were a return address, so
	 * one is taken off it. For the first instruction of a function, that lands in the padding
	 * before it.
	 */
	if (!range_holds(&range, offset) && rank < head->count &&
	    head->ranges[rank].start == offset + 1)
		range = (Range){ offset, 1, 0, head->ranges[rank].value };
	if (!range_holds(&range, offset) || range.value >= end - names || end[-1] != '\0')
		return false;
	*function = (Function){ .start = range.start,
				.size = range.size,
				.name = names + range.value,
				.source = NAMES_KALLSYMS };
	return true;
}
