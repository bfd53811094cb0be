#include "tools/views/top/sheet.h"

#include "tools/cli/amount.h"
#include "tools/cli/fit.h"
#include "tools/cli/printable.h"
#include "tools/profile/counters.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/grouping.h"
#include "tools/profile/symbol_tree.h"

#include <string.h>

enum {
	PLACE_WIDTH = 20,
	MOST_ROWS = 1000,
	CONTEXT_LINES = 8,
};

/* A tree leaves out calls with less than this share of the function at its root. */
#define LEAST_TREE_PERCENT 0.5

Subject subject_copy(const Subject *subject)
{
	return (Subject){ g_strdup(subject->name), g_strdup(subject->image), subject->pid,
			  subject->is_service };
}

void subject_clear(Subject *subject)
{
	g_clear_pointer(&subject->name, g_free);
	g_clear_pointer(&subject->image, g_free);
}

bool subject_equal(const Subject *a, const Subject *b)
{
	return g_strcmp0(a->name, b->name) == 0 && g_strcmp0(a->image, b->image) == 0 &&
	       a->pid == b->pid;
}

Detail top_view_detail(const TopView *view)
{
	if (view->kind == VIEW_SERVICES)
		return (Detail){ .flags = DETAIL_SERVICE | DETAIL_WITHOUT_CODE };
	if (view->kind == VIEW_PROCESSES)
		return (Detail){ .flags = DETAIL_PID | DETAIL_EXECUTABLE | DETAIL_COMM };
	return (Detail){ .flags = view->kind == VIEW_CODE ? DETAIL_ADDRESSES : DETAIL_STACKS };
}

static char *place_text(const char *untrusted, const char *lines)
{
	g_autofree char *printable = text_as_printable(untrusted);
	g_autofree char *fitted = text_fit(printable, PLACE_WIDTH, CUT_END);
	return g_strdup_printf("  %s%*s  %s", fitted, (int)(PLACE_WIDTH - text_width(fitted)), "",
			       lines);
}

/* Owns `figures` from now on. `lines` are the branches of a tree, drawn before the label. */
static void add_row(Sheet *sheet, char *figures, double percent, const char *place,
		    const char *lines, const char *label, const Subject *subject)
{
	Row row = { .figures = { style_of_share(percent), figures },
		    .place = { STYLE_DIM, place_text(place, lines) },
		    .code = { STYLE_PLAIN, text_as_printable(label) },
		    .percent = percent };
	g_array_append_val(sheet->rows, row);
	Subject kept = subject_copy(subject);
	g_array_append_val(sheet->subjects, kept);
}

static void add_headings(Sheet *sheet, char *figures, const char *place, const char *name)
{
	add_row(sheet, figures, 0, place, "", name, &(Subject){ .name = (char *)name });
}

static bool passes(const TopView *view, const char *name, const char *place)
{
	return strcasestr(name, view->filter->str) || strcasestr(place, view->filter->str);
}

typedef struct {
	Subject subject;
	uint64_t self, total;
	const char *definition; /* of a script's function, or NULL */
} Entry;

static int compare_entries(gconstpointer a, gconstpointer b, gpointer data)
{
	const Entry *left = a, *right = b;
	Order order = *(const Order *)data;
	if (order == ORDER_NAME)
		return g_ascii_strcasecmp(left->subject.name, right->subject.name);
	if (order == ORDER_SELF && left->self != right->self)
		return left->self > right->self ? -1 : 1;
	return (left->total < right->total) - (left->total > right->total);
}

static Subject subject_of_group(const TopView *view, Group group)
{
	const char *name = group.values[0].text ?: UNKNOWN_NAME;
	if (view->kind == VIEW_SERVICES)
		return (Subject){ .name = (char *)name, .is_service = true };
	if (view->kind == VIEW_PROCESSES)
		return (Subject){ .name = (char *)name, .pid = group.values[1].number };
	return (Subject){ .name = (char *)name, .image = (char *)(group.values[1].text ?: "") };
}

static void add_entry(Sheet *sheet, const ProfileEvent *event, const Entry *entry)
{
	double self = percent_of(entry->self, event->total.value);
	Amount amount = amount_of(entry->self, event->unit);
	if (entry->subject.image) {
		double total = percent_of(entry->total, event->total.value);
		const char *name = entry->subject.name;
		g_autofree char *label =
			entry->definition ? defined_name(name, entry->definition, 0) : NULL;
		add_row(sheet, g_strdup_printf("%6.1f%% %6.1f%% %10s", self, total, amount.text),
			self, path_last_part(entry->subject.image), "", label ?: name,
			&entry->subject);
	} else {
		g_autofree char *pid = g_strdup_printf("%d", (int)entry->subject.pid);
		add_row(sheet, g_strdup_printf("%6.1f%% %10s", self, amount.text), self,
			entry->subject.is_service ? "" : pid, "", entry->subject.name,
			&entry->subject);
	}
}

static void add_list(Sheet *sheet, Profile *profile, const TopView *view)
{
	bool of_functions = view->kind == VIEW_FUNCTIONS;
	bool of_services = view->kind == VIEW_SERVICES;
	const Keys keys = of_functions	? (Keys){ 3, { KEY_SYMBOL, KEY_IMAGE, KEY_DEFINITION } }
			  : of_services ? (Keys){ 1, { KEY_SERVICE } }
					: (Keys){ 2, { KEY_PROCESS, KEY_PID } };
	g_autoptr(Grouping) grouping = profile_group(profile, &keys, of_functions);
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
	for (size_t i = 0; i < grouping_count(grouping); i++) {
		Group group = grouping_get(grouping, i);
		Entry entry = { subject_of_group(view, group), group.self[0].value,
				group.total[0].value, of_functions ? group.values[2].text : NULL };
		if (entry.total &&
		    passes(view, entry.subject.name, path_last_part(entry.subject.image ?: "")))
			g_array_append_val(entries, entry);
	}
	g_array_sort_with_data(entries, compare_entries, (gpointer)&view->order);

	const char *amount = g_str_equal(profile->events[0].unit, "ns") ? "Time"
			     : event_is_bytes(&profile->events[0])	? "Bytes"
									: "Count";
	if (of_functions)
		add_headings(sheet, g_strdup_printf("%7s %7s %10s", "Self", "Total", amount),
			     "Image", "Function");
	else
		add_headings(sheet, g_strdup_printf("%7s %10s", "Share", amount),
			     of_services ? "" : "Pid", of_services ? "Service" : "Process");
	for (guint i = 0; i < MIN(entries->len, MOST_ROWS); i++)
		add_entry(sheet, &profile->events[0], &g_array_index(entries, Entry, i));
}

typedef struct {
	Sheet *sheet;
	Profile *profile;
	const CallTree *tree;
} TreeLister;

static bool is_listed(const CallTree *tree, uint32_t node)
{
	return node != NO_INDEX && percent_of(tree->nodes[node].total.value,
					      tree->nodes[0].total.value) >= LEAST_TREE_PERCENT;
}

static void add_call(const TreeLister *lister, uint32_t node, const char *lines)
{
	const CallNode *call = &lister->tree->nodes[node];
	const ProfileEvent *event = &lister->profile->events[0];
	Symbol symbol = profile_symbol(lister->profile, call->symbol);
	const char *image =
		symbol.image == NO_INDEX ? "" : lister->profile->images[symbol.image].info.path;
	double percent = percent_of(call->total.value, lister->tree->nodes[0].total.value);
	add_row(lister->sheet,
		g_strdup_printf("%6.1f%% %10s", percent,
				amount_of(call->total.value, event->unit).text),
		0, path_last_part(image), lines, symbol.label,
		&(Subject){ (char *)symbol.name, .image = (char *)image });
}

/* Only a fork indents, so a deep stack stays on the screen. */
static void add_branches(const TreeLister *lister, uint32_t parent, const char *indent)
{
	const CallTree *tree = lister->tree;
	uint32_t node = tree->nodes[parent].first_child;
	for (; is_listed(tree, node) && !is_listed(tree, tree->nodes[node].next_sibling);
	     node = tree->nodes[node].first_child)
		add_call(lister, node, indent);
	for (; is_listed(tree, node); node = tree->nodes[node].next_sibling) {
		bool is_last = !is_listed(tree, tree->nodes[node].next_sibling);
		g_autofree char *lines = g_strconcat(
			indent, is_last ? text_glyph("└─ ", "`- ") : text_glyph("├─ ", "|- "),
			NULL);
		g_autofree char *deeper =
			g_strconcat(indent, is_last ? "   " : text_glyph("│  ", "|  "), NULL);
		add_call(lister, node, lines);
		add_branches(lister, node, deeper);
	}
}

static void add_tree(Sheet *sheet, Profile *profile, const TopView *view)
{
	bool of_callers = view->kind == VIEW_CALLERS;
	g_autoptr(CallTree) tree =
		symbol_tree_new(profile, &(SymbolTreeOptions){ .bottom_up = of_callers,
							       .root = view->subject.name,
							       .root_image = view->subject.image,
							       .least_percent = LEAST_TREE_PERCENT,
							       .most_nodes = UINT32_MAX });
	add_headings(sheet, g_strdup_printf("%7s %10s", "Share", "Total"), "Image",
		     of_callers ? "Each function is called by those below it"
				: "Each function calls those below it");
	add_branches(&(TreeLister){ sheet, profile, tree }, 0, "");
}

static void add_code(Sheet *sheet, Profile *profile, const TopView *view, const SourcePaths *paths)
{
	g_autoptr(Annotator) annotator = annotator_new(profile, paths);
	g_autoptr(GPtrArray) functions = annotator_functions(annotator, NULL);
	for (guint i = 0; i < functions->len; i++) {
		const HotFunction *hot = functions->pdata[i];
		const ProfileImage *image = profile_frame_image(profile, hot->frames[0].frame);
		if (!g_str_equal(image->info.path, view->subject.image) ||
		    !g_str_equal(profile_function_name(profile, hot->function), view->subject.name))
			continue;
		ListingOptions options = { .source = view->form == CODE_BOTH,
					   .assembly = view->form != CODE_BEST,
					   .source_context = CONTEXT_LINES,
					   .assembly_context = CONTEXT_ALL };
		g_autoptr(Listing) listing = listing_of_function(annotator, hot, &options);
		g_array_unref(sheet->rows);
		sheet->rows = listing_lay_out(listing, profile);
		g_array_set_size(sheet->subjects, sheet->rows->len);
		return;
	}
	sheet->empty_message = "No sample fell in this function itself. Press e for what it calls.";
}

Sheet *sheet_new(Profile *profile, const TopView *view, const SourcePaths *paths)
{
	Sheet *sheet = g_new0(Sheet, 1);
	sheet->rows = rows_new();
	sheet->subjects = g_array_new(false, true, sizeof(Subject));
	g_array_set_clear_func(sheet->subjects, (GDestroyNotify)subject_clear);
	sheet->empty_message =
		view->filter->len ? "Nothing matches the filter." : "No samples yet.";
	if (!profile || profile->row_count == 0)
		return sheet;
	if (view->kind == VIEW_CODE)
		add_code(sheet, profile, view, paths);
	else if (view->kind == VIEW_CALLERS || view->kind == VIEW_CALLEES)
		add_tree(sheet, profile, view);
	else
		add_list(sheet, profile, view);
	return sheet;
}

void sheet_free(Sheet *sheet)
{
	g_array_unref(sheet->rows);
	g_array_unref(sheet->subjects);
	g_free(sheet);
}
