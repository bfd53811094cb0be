/* Call trees: top-down, bottom-up, and the callers or callees of one function. */
#include "tools/cli/amount.h"
#include "tools/profile/symbol_tree.h"
#include "tools/query/query.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/outline.h"
#include "tools/views/report/view.h"
#include "tools/views/report/weight_columns.h"

#define TREE_CUTOFF ((Cutoff){ .threshold = 1 })
/* The first threshold that is tried for a tree that is too large. */
#define FINEST_THRESHOLD 0.01

enum {
	MOST_TEXT_LINES = 1 << 17 /* a table is held whole until it is printed */
};

typedef struct {
	CallTree *tree;
	GArray *lines;
	uint64_t whole;
	/* The threshold that the tree needed to fit in memory, if that left out lines; else 0. */
	double raised_threshold;
} Calls;

static void calls_clear(void *data)
{
	Calls *calls = data;
	call_tree_free(calls->tree);
	g_array_unref(calls->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calls, calls_clear)

/* The threshold is a share of the whole tree, so a cold function still shows its callers. */
static Calls calls_find(const ReportShape *shape, Profile *profile, uint32_t event,
			uint32_t most_nodes)
{
	Cutoff cutoff = cutoff_resolve(shape->cutoff, shape->format, TREE_CUTOFF);
	SymbolTreeOptions options = { .event = event,
				      .bottom_up = shape->bottom_up,
				      .root = shape->root,
				      .fold_recursion = true,
				      .least_percent = cutoff.threshold,
				      .most_nodes = most_nodes };
	Calls calls = { 0 };
	while (!(calls.tree = symbol_tree_new(profile, &options)))
		options.least_percent = calls.raised_threshold =
			MAX(10 * options.least_percent, FINEST_THRESHOLD);
	cutoff.threshold = options.least_percent;
	uint64_t in_tree = calls.tree->nodes[0].total.value;
	calls.lines = outline_lines(calls.tree, cutoff, in_tree);
	if (calls.lines->len >= cutoff.limit)
		calls.raised_threshold = 0;
	bool of_arcs = shape->root && profile->arc_count;
	calls.whole = of_arcs ? in_tree : profile->events[event].total.value;
	return calls;
}

static bool hides_interpreter(const Profile *profile)
{
	for (uint32_t i = 0; !profile->detail.rules.native && i < profile->image_count; i++)
		if (profile->images[i].info.kind == IMAGE_RUNTIME)
			return true;
	return false;
}

static const CallNode *node_of(const Calls *calls, size_t line)
{
	return &calls->tree->nodes[g_array_index(calls->lines, OutlineLine, line).node];
}

static void print_calls(const ReportShape *shape, Profile *profile, uint32_t index,
			Terminal *terminal)
{
	const ProfileEvent *event = &profile->events[index];
	g_auto(Calls) calls = calls_find(shape, profile, index, MOST_TEXT_LINES);
	if (shape->root && !calls.tree->nodes[0].total.value) {
		terminal_paragraph(terminal, STYLE_PLAIN, 0,
				   "No stack of %s has a function '%s'. Try a glob: '*%s*'.%s",
				   event->name, shape->root, shape->root,
				   hides_interpreter(profile)
					   ? " An interpreter's own functions need --native."
					   : "");
		return;
	}
	g_autoptr(TextTable) table = text_table_new();
	share_columns_add(table, profile->event_count > 1 ? event->name : "total", event);
	whole_column_add(table, event);
	if (!shape->bottom_up)
		text_table_column(table, (TextColumn){ "self", .right = true });
	text_table_column(table, (TextColumn){ "image", .cut = CUT_END, .optional = true });
	text_table_column(table, (TextColumn){ shape->bottom_up ? "symbol, above its callers"
								: "symbol, above its callees",
					       .cut = CUT_SYMBOL });
	for (uint32_t line = 0; line < calls.lines->len; line++) {
		const CallNode *node = node_of(&calls, line);
		Symbol symbol = profile_symbol(profile, node->symbol);
		share_cells_add(table, node->total.value, calls.whole, event);
		whole_cell_add(table, event, node->total.value);
		if (!shape->bottom_up)
			share_cell_add(table, node->self.value, calls.whole);
		text_table_cell(table, STYLE_DIM, "%s", profile->images[symbol.image].name);
		text_table_cell(table, symbol.kernel ? STYLE_CYAN : STYLE_PLAIN, "%s%s",
				symbol.label, symbol.inlined ? " [inlined]" : "");
		g_autofree char *prefix = outline_prefix(calls.lines, line, true);
		text_table_prefix(table, prefix);
	}
	text_table_print(table, terminal);
	if (calls.raised_threshold)
		terminal_paragraph(terminal, STYLE_DIM, 0,
				   "Branches below %g%% are left out, since they are too many. To "
				   "see them, use --focus or --callees.",
				   calls.raised_threshold);
	else if (calls.tree->pruned || calls.lines->len + 1 < calls.tree->count)
		terminal_paragraph(terminal, STYLE_DIM, 0,
				   "Smaller branches are left out (--threshold 0 shows all).");
}

static void calls_print(const ReportShape *shape, Profile *profile, Terminal *terminal)
{
	for (uint32_t event = 0; event < profile->event_count; event++) {
		if (event)
			fputc('\n', terminal->out);
		print_calls(shape, profile, event, terminal);
	}
}

static json_object *line_row(const Profile *profile, const ProfileEvent *event, const Calls *calls,
			     uint64_t first_id, uint32_t line)
{
	const CallNode *node = node_of(calls, line);
	Symbol symbol = profile_symbol(profile, node->symbol);
	json_object *row = json_object_new_object();
	json_set_text(row, "event", event->name);
	outline_set_fields(row, &g_array_index(calls->lines, OutlineLine, line), first_id, line);
	json_set_text(row, "image", profile->images[symbol.image].info.path);
	json_set_text(row, "symbol", symbol.name);
	if (symbol.file) {
		json_set_text(row, "file", symbol.file);
		json_set_known_count(row, "line", symbol.line);
	}
	json_set(row, "inlined", json_object_new_boolean(symbol.inlined));
	weight_set_fields(row, node->total, calls->whole);
	whole_set_field(row, event, node->total.value);
	weight_set_self_fields(row, node->self, calls->whole);
	return row;
}

static bool calls_write(const ReportShape *shape, Profile *profile, FILE *out, GError **error)
{
	g_autoptr(GArray) trees = g_array_new(FALSE, FALSE, sizeof(Calls));
	g_array_set_clear_func(trees, calls_clear);
	uint32_t room = CALL_TREE_MOST_NODES;
	for (uint32_t event = 0; event < profile->event_count; event++) {
		Calls calls = calls_find(shape, profile, event, MAX(room, MOST_TEXT_LINES));
		g_array_append_val(trees, calls);
		room -= MIN(room, calls.tree->count);
		if (calls.raised_threshold) {
			g_set_error(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE,
				    "the tree has more than %s lines\nLeave out the smallest with "
				    "--threshold %g, or select fewer samples.",
				    amount_count(CALL_TREE_MOST_NODES).text,
				    calls.raised_threshold);
			return false;
		}
	}

	static const char *const fields[] = { "event",	   "id",     "parent",	"depth",
					      "image",	   "symbol", "inlined", WEIGHT_FIELDS,
					      SELF_FIELDS, NULL };
	g_autoptr(RowWriter) writer = heading_open_rows(profile, out, shape->format, fields);
	uint64_t first_id = 0;
	for (uint32_t event = 0; event < profile->event_count; event++) {
		const Calls *calls = &g_array_index(trees, Calls, event);
		for (uint32_t line = 0; line < calls->lines->len; line++)
			row_writer_add(writer, line_row(profile, &profile->events[event], calls,
							first_id, line));
		first_id += calls->lines->len;
	}
	return true;
}

const ReportView call_tree_view = { calls_print, calls_write };
