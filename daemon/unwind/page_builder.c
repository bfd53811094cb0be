#include "daemon/unwind/page_builder.h"

#include <string.h>

enum {
	/* Real pages have a few hundred rules at most. Any beyond these become RULE_UNKNOWN. */
	MAX_RULES = 2048,
	MAX_GENERAL_SIZE = 128 << 10,
	RULE_TABLE_SIZE = 2 * MAX_RULES,
	UNKNOWN_RULE = 0,
};

typedef struct {
	uint32_t start;
	uint32_t rule;
} Row;

struct PageBuilder {
	Row *rows;
	size_t row_count, row_capacity;
	GArray *rules;
	GByteArray *general_rules;
	GHashTable *general_positions;
	uint16_t rule_table[RULE_TABLE_SIZE]; /* open addressing: a rule's index plus one */
};

static uint64_t hash_rule(const Rule *rule)
{
	uint64_t words[sizeof *rule / sizeof(uint64_t)];
	memcpy(words, rule, sizeof words);
	return (words[0] + words[1] * 0x9e3779b1 + words[2] * 0x85ebca77 + words[3]) *
		       0x9e3779b97f4a7c15 >>
	       52;
}

static uint32_t intern_rule(PageBuilder *builder, const Rule *rule)
{
	for (uint64_t hash = hash_rule(rule);; hash++) {
		uint16_t *slot = &builder->rule_table[hash % RULE_TABLE_SIZE];
		if (!*slot) {
			if (builder->rules->len == MAX_RULES)
				return UNKNOWN_RULE;
			g_array_append_vals(builder->rules, rule, 1);
			*slot = builder->rules->len;
		}
		if (memcmp(&g_array_index(builder->rules, Rule, *slot - 1), rule, sizeof *rule) ==
		    0)
			return *slot - 1;
	}
}

PageBuilder *page_builder_new(const Rule *background)
{
	PageBuilder *builder = g_new0(PageBuilder, 1);
	builder->rules = g_array_sized_new(false, false, sizeof(Rule), 128);
	builder->general_rules = g_byte_array_new();
	builder->general_positions = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							   (GDestroyNotify)g_bytes_unref, NULL);
	builder->row_capacity = 2048;
	builder->rows = g_new(Row, builder->row_capacity);
	intern_rule(builder, &(Rule){ .kind = RULE_UNKNOWN });
	builder->rows[builder->row_count++] = (Row){ 0, intern_rule(builder, background) };
	return builder;
}

/* How many rows start below `offset`. */
static inline size_t rows_below(const PageBuilder *builder, uint32_t offset)
{
	size_t low = 0, high = builder->row_count;
	if (builder->rows[high - 1].start <= offset)
		return high - (builder->rows[high - 1].start == offset);
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (builder->rows[middle].start < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void page_builder_paint(PageBuilder *builder, uint32_t start, uint32_t end, const Rule *rule)
{
	if (builder->row_count + 2 > builder->row_capacity) {
		builder->row_capacity *= 2;
		builder->rows = g_renew(Row, builder->rows, builder->row_capacity);
	}
	Row *rows = builder->rows;
	size_t first = rows_below(builder, start), after = rows_below(builder, end + 1);
	Row resumed = { end, rows[after - 1].rule };
	size_t moved = builder->row_count - after;
	if (moved)
		memmove(&rows[first + 2], &rows[after], moved * sizeof *rows);
	rows[first] = (Row){ start, intern_rule(builder, rule) };
	rows[first + 1] = resumed;
	builder->row_count = first + 2 + moved;
}

void page_builder_flag(PageBuilder *builder, uint32_t offset, uint8_t flag)
{
	Row row = builder->rows[rows_below(builder, offset + 1) - 1];
	Rule rule = g_array_index(builder->rules, Rule, row.rule);
	rule.flags |= flag;
	page_builder_paint(builder, offset, offset + 1, &rule);
}

Rule page_builder_add_general(PageBuilder *builder, const GByteArray *encoded)
{
	g_autoptr(GBytes) key = g_bytes_new(encoded->data, encoded->len);
	void *position;
	if (!g_hash_table_lookup_extended(builder->general_positions, key, NULL, &position)) {
		if (builder->general_rules->len + encoded->len > MAX_GENERAL_SIZE)
			return (Rule){ .kind = RULE_UNKNOWN };
		position = GUINT_TO_POINTER(builder->general_rules->len);
		g_hash_table_insert(builder->general_positions, g_steal_pointer(&key), position);
		g_byte_array_append(builder->general_rules, encoded->data, encoded->len);
	}
	return (Rule){ .kind = RULE_GENERAL, .cfa_offset = GPOINTER_TO_INT(position) };
}

static void drop_needless_rows(PageBuilder *builder)
{
	Row *rows = builder->rows;
	size_t kept = 1;
	for (size_t i = 1; i < builder->row_count && rows[i].start < RULE_PAGE_SIZE; i++)
		if (rows[i].rule != rows[kept - 1].rule)
			rows[kept++] = rows[i];
	builder->row_count = kept;
}

static void write_rows(const PageBuilder *builder, RulePage *page)
{
	const Row *rows = builder->rows;
	for (size_t i = 0; i < builder->row_count; i++)
		page->rows[i] = (RuleRow){ rows[i].start, rows[i].rule };
	for (size_t bucket = 0, row = 0; bucket < G_N_ELEMENTS(page->buckets); bucket++) {
		while (row + 1 < builder->row_count &&
		       rows[row + 1].start <= bucket << RULE_BUCKET_BITS)
			row++;
		page->buckets[bucket] = row;
	}
}

RulePage *page_builder_finish(PageBuilder *builder)
{
	drop_needless_rows(builder);
	/* Aligned so that no rule straddles two cache lines of the kernel's copy. */
	size_t rows_end = sizeof(RulePage) + builder->row_count * sizeof(RuleRow);
	size_t rules_start = (rows_end + sizeof(Rule) - 1) / sizeof(Rule) * sizeof(Rule);
	size_t general_start = rules_start + builder->rules->len * sizeof(Rule);
	RulePage *page = g_malloc0(general_start + builder->general_rules->len);
	page->size = general_start + builder->general_rules->len;
	page->rules = rules_start;
	write_rows(builder, page);

	Rule *rules = (Rule *)((char *)page + rules_start);
	for (size_t i = 0; i < builder->rules->len; i++) {
		rules[i] = g_array_index(builder->rules, Rule, i);
		if (rules[i].kind == RULE_GENERAL)
			rules[i].cfa_offset += general_start;
	}
	if (builder->general_rules->len)
		memcpy((char *)page + general_start, builder->general_rules->data,
		       builder->general_rules->len);

	g_hash_table_unref(builder->general_positions);
	g_byte_array_unref(builder->general_rules);
	g_array_unref(builder->rules);
	g_free(builder->rows);
	g_free(builder);
	return page;
}
