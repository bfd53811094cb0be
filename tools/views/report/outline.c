#include "tools/views/report/outline.h"

#include "tools/cli/amount.h"

/* A line's prefix stops growing at this size, so deeper lines are indented no further. */
enum {
	MOST_PREFIX_BYTES = 400
};

static int compare_nodes(const void *left, const void *right, void *tree)
{
	const CallNode *nodes = ((const CallTree *)tree)->nodes;
	uint64_t a = nodes[*(const uint32_t *)left].total.value;
	uint64_t b = nodes[*(const uint32_t *)right].total.value;
	return (a < b) - (a > b);
}

/* Parents come first and weigh no less, and the sort is stable, so no orphan is shown. */
static bool *choose_nodes(const CallTree *tree, Cutoff cutoff, uint64_t whole)
{
	g_autofree uint32_t *order = g_new(uint32_t, tree->count);
	for (uint32_t i = 0; i < tree->count; i++)
		order[i] = i;
	if (cutoff.limit < tree->count)
		g_qsort_with_data(order, (int)tree->count, sizeof *order, compare_nodes,
				  (void *)tree);
	bool *shown = g_new0(bool, tree->count);
	for (uint32_t i = 1; i < tree->count && i <= cutoff.limit; i++)
		shown[order[i]] =
			percent_of(tree->nodes[order[i]].total.value, whole) >= cutoff.threshold;
	return shown;
}

static uint32_t next_shown(const CallTree *tree, const bool *shown, uint32_t node)
{
	while (node != NO_INDEX && !shown[node])
		node = tree->nodes[node].next_sibling;
	return node;
}

GArray *outline_lines(const CallTree *tree, Cutoff cutoff, uint64_t whole)
{
	g_autofree bool *shown = choose_nodes(tree, cutoff, whole);
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(OutlineLine));
	OutlineLine line = { .node = next_shown(tree, shown, tree->nodes[0].first_child),
			     .parent = NO_INDEX,
			     .is_first = true };
	while (line.node != NO_INDEX) {
		const CallNode *node = &tree->nodes[line.node];
		line.is_last = next_shown(tree, shown, node->next_sibling) == NO_INDEX;
		g_array_append_val(lines, line);
		uint32_t child = next_shown(tree, shown, node->first_child);
		if (child != NO_INDEX) {
			line = (OutlineLine){ child, line.depth + 1, lines->len - 1,
					      .is_first = true };
			continue;
		}
		while (line.is_last && line.parent != NO_INDEX)
			line = g_array_index(lines, OutlineLine, line.parent);
		line.node = next_shown(tree, shown, tree->nodes[line.node].next_sibling);
		line.is_first = false;
	}
	return lines;
}

char *outline_prefix(const GArray *lines, uint32_t index, bool straight)
{
	GString *prefix = g_string_new(NULL);
	for (uint32_t at = index; at != NO_INDEX && prefix->len < MOST_PREFIX_BYTES;) {
		const OutlineLine *line = &g_array_index(lines, OutlineLine, at);
		const char *own = line->is_last ? text_glyph("└ ", "`-") : text_glyph("├ ", "|-");
		const char *passing = line->is_last ? "  " : text_glyph("│ ", "| ");
		if (straight ? !(line->is_first && line->is_last) : line->depth > 0)
			g_string_prepend(prefix, at == index ? own : passing);
		at = line->parent;
	}
	return g_string_free(prefix, FALSE);
}

void outline_set_fields(json_object *row, const OutlineLine *line, uint64_t first_id,
			uint32_t index)
{
	json_set_count(row, "id", first_id + index);
	json_set(row, "parent",
		 line->parent == NO_INDEX ? NULL : json_object_new_uint64(first_id + line->parent));
	json_set_count(row, "depth", line->depth);
}
