/* Call trees: top-down, bottom-up, and the callers or callees of one function. */
#include "tools/cli/amount.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/outline.h"
#include "tools/views/report/view.h"
#include "tools/views/report/weight_columns.h"

#define TREE_CUTOFF ((Cutoff){ .threshold = 1 })

typedef struct {
	CallTree *tree;
	GArray *lines;
	uint64_t whole;
} Calls;

static void calls_clear(Calls *calls)
{
	call_tree_free(calls->tree);
	g_array_unref(calls->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calls, calls_clear)

/* The threshold is a share of the whole tree, so a cold function still shows its callers. */
static Calls calls_find(const Question *question, Profile *profile, uint32_t event)
{
	Cutoff cutoff = cutoff_resolve(question->cutoff, question->format, TREE_CUTOFF);
	uint64_t whole = profile->events[event].total.value;
	CallTreeOptions options = { .event = event,
				    .bottom_up = question->bottom_up,
				    .root = question->root,
				    .fold_recursion = true,
				    .least_percent = cutoff.threshold };
	CallTree *tree = call_tree_new(profile, &options);
	uint64_t in_tree = tree->nodes[0].total.value;
	bool of_arcs = question->root && profile->arc_count;
	return (Calls){ tree, outline_lines(tree, cutoff, in_tree), of_arcs ? in_tree : whole };
}

static const CallNode *node_of(const Calls *calls, size_t line)
{
	return &calls->tree->nodes[g_array_index(calls->lines, OutlineLine, line).node];
}

static void print_calls(const Question *question, Profile *profile, uint32_t index,
			Terminal *terminal)
{
	const ProfileEvent *event = &profile->events[index];
	g_auto(Calls) calls = calls_find(question, profile, index);
	if (question->root && !calls.tree->nodes[0].total.value) {
		terminal_paragraph(terminal, STYLE_PLAIN, 0,
				   "No stack of %s has a function '%s'. Try a glob: '*%s*'.",
				   event->name, question->root, question->root);
		return;
	}
	g_autoptr(TextTable) table = text_table_new();
	share_columns_add(table, profile->event_count > 1 ? event->name : "total", event);
	if (!question->bottom_up)
		text_table_column(table, (TextColumn){ "self", .right = true });
	text_table_column(table, (TextColumn){ "image", .cut = CUT_END, .optional = true });
	text_table_column(table, (TextColumn){ question->bottom_up ? "symbol, above its callers"
								   : "symbol, above its callees",
					       .cut = CUT_SYMBOL });
	for (uint32_t line = 0; line < calls.lines->len; line++) {
		const CallNode *node = node_of(&calls, line);
		Symbol symbol = profile_symbol(profile, node->symbol);
		share_cells_add(table, node->total.value, calls.whole, event);
		if (!question->bottom_up)
			share_cell_add(table, node->self.value, calls.whole);
		text_table_cell(table, STYLE_DIM, "%s", profile->images[symbol.image].name);
		text_table_cell(table, symbol.kernel ? STYLE_CYAN : STYLE_PLAIN, "%s%s",
				symbol.name, symbol.inlined ? " [inlined]" : "");
		g_autofree char *prefix = outline_prefix(calls.lines, line, true);
		text_table_prefix(table, prefix);
	}
	text_table_print(table, terminal);
	if (calls.tree->pruned || calls.lines->len + 1 < calls.tree->count)
		terminal_paragraph(terminal, STYLE_DIM, 0,
				   "Smaller branches are left out (--threshold 0 shows all).");
}

static void calls_print(const Question *question, Profile *profile, Terminal *terminal)
{
	for (uint32_t event = 0; event < profile->event_count; event++) {
		if (event)
			fputc('\n', terminal->out);
		print_calls(question, profile, event, terminal);
	}
}

static void calls_write(const Question *question, Profile *profile, FILE *out)
{
	static const char *const fields[] = { "event",	   "id",     "parent",	"depth",
					      "image",	   "symbol", "inlined", WEIGHT_FIELDS,
					      SELF_FIELDS, NULL };
	g_autoptr(RowWriter) writer = heading_open_rows(profile, out, question->format, fields);
	uint64_t first_id = 0;
	for (uint32_t event = 0; event < profile->event_count; event++) {
		g_auto(Calls) calls = calls_find(question, profile, event);
		for (uint32_t i = 0; i < calls.lines->len; i++) {
			const OutlineLine *line = &g_array_index(calls.lines, OutlineLine, i);
			const CallNode *node = node_of(&calls, i);
			Symbol symbol = profile_symbol(profile, node->symbol);
			json_object *row = json_object_new_object();
			json_set_text(row, "event", profile->events[event].name);
			outline_set_fields(row, line, first_id, i);
			json_set_text(row, "image", profile->images[symbol.image].info.path);
			json_set_text(row, "symbol", symbol.name);
			json_set(row, "inlined", json_object_new_boolean(symbol.inlined));
			weight_set_fields(row, node->total, calls.whole);
			weight_set_self_fields(row, node->self, calls.whole);
			row_writer_add(writer, row);
		}
		first_id += calls.lines->len;
	}
}

const View call_tree_view = { calls_print, calls_write };
