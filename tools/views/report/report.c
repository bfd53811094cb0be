#include "tools/views/report/report.h"

#include "tools/cli/command.h"
#include "tools/profile/pattern.h"
#include "tools/profile/wait_places.h"
#include "tools/select/key_flag.h"
#include "tools/views/report/heading.h"
#include "tools/views/report/resident_table.h"
#include "tools/views/report/view.h"

struct Report {
	char *by, *callers, *callees, *threshold, *limit;
	int inclusive, tree, bottom_up, processes, full_names;
	struct poptOption table[11];

	const ReportView *view;
	ReportShape shape;
};

Report *report_new(void)
{
	Report *report = g_new0(Report, 1);
	const struct poptOption table[G_N_ELEMENTS(report->table)] = {
		{ "by", 0, POPT_ARG_STRING, &report->by, 0, KEYS_HELP " (default: image,symbol)",
		  "KEY,..." },
		{ "inclusive", 0, POPT_ARG_NONE, &report->inclusive, 0,
		  "count the time of each function's callees too", NULL },
		{ "tree", 0, POPT_ARG_NONE, &report->tree, 0,
		  "the call tree, from the outermost callers", NULL },
		{ "bottom-up", 0, POPT_ARG_NONE, &report->bottom_up, 0,
		  "the call tree, from the hottest functions", NULL },
		{ "callers", 0, POPT_ARG_STRING, &report->callers, 0, "what calls this function",
		  "SYMBOL" },
		{ "callees", 0, POPT_ARG_STRING, &report->callees, 0, "what this function calls",
		  "SYMBOL" },
		{ "processes", 0, POPT_ARG_NONE, &report->processes, 0, "the tree of processes",
		  NULL },
		{ "threshold", 0, POPT_ARG_STRING, &report->threshold, 0,
		  "hide rows below this share", "PERCENT" },
		{ "limit", 'n', POPT_ARG_STRING, &report->limit, 0,
		  "show only the N largest rows; 0 for all", "N" },
		{ "full-names", 0, POPT_ARG_NONE, &report->full_names, 0,
		  "shorten no names, however long", NULL },
	};
	memcpy(report->table, table, sizeof table);
	return report;
}

void report_free(Report *report)
{
	g_free(report->by);
	g_free(report->callers);
	g_free(report->callees);
	g_free(report->threshold);
	g_free(report->limit);
	g_free(report);
}

struct poptOption report_options(Report *report)
{
	return (struct poptOption){
		NULL, 0, POPT_ARG_INCLUDE_TABLE, report->table, 0, "What to show:", NULL
	};
}

/*
 * Any tree counts callees anyway, so --inclusive and --tree may be given with the flags of the
 * other trees.
 */
static bool choose_view(Report *report, GError **error)
{
	const char *tree = report->callers     ? "--callers"
			   : report->callees   ? "--callees"
			   : report->bottom_up ? "--bottom-up"
			   : report->tree      ? "--tree"
					       : NULL;
	const char *chosen = report->processes ? "--processes" : tree;
	const char *other = report->processes && tree		   ? tree
			    : report->callers && report->callees   ? "--callees"
			    : report->callees && report->bottom_up ? "--bottom-up"
			    : chosen && report->by		   ? "--by"
								   : NULL;
	if (other) {
		g_set_error(error, USAGE_ERROR, 0, "%s and %s ask for different reports: give one",
			    chosen, other);
		return false;
	}
	report->view = report->processes ? &process_tree_view : tree ? &call_tree_view : &flat_view;
	return true;
}

bool report_parse(Report *report, Format format, GError **error)
{
	ReportShape *shape = &report->shape;
	*shape = (ReportShape){ .format = format,
				.default_keys = !report->by,
				.inclusive = report->inclusive,
				.bottom_up = report->bottom_up || report->callers,
				.root = report->callers ? report->callers : report->callees };
	return choose_view(report, error) && keys_parse(report->by, &shape->keys, error) &&
	       cutoff_parse(report->threshold, report->limit, &shape->cutoff, error);
}

static Detail view_detail(const Report *report)
{
	const ReportShape *shape = &report->shape;
	if (report->view == &process_tree_view)
		return (Detail){ .flags = DETAIL_PID | DETAIL_TID | DETAIL_COMM |
					  DETAIL_WITHOUT_CODE };
	if (report->view == &call_tree_view) {
		/* "[truncated]" is not a frame, so the query cannot cut stacks at it. */
		bool is_frame = shape->root && !symbol_matches(shape->root, TRUNCATED_NAME);
		return (Detail){ .flags = DETAIL_STACKS | DETAIL_INLINES,
				 .rules = { .root = is_frame ? shape->root : NULL,
					    .root_callers = shape->bottom_up } };
	}
	Keys keys =
		shape->format == FORMAT_TEXT ? keys_with_definitions(&shape->keys) : shape->keys;
	Detail detail = keys_grouping_detail(&keys, shape->inclusive);
	if (shape->default_keys && !shape->inclusive && shape->format == FORMAT_TEXT)
		detail.flags |= WAIT_PLACES_DETAIL;
	return detail;
}

Detail report_detail(const Report *report)
{
	Detail detail = view_detail(report);
	if (report->shape.format != FORMAT_CSV)
		detail.flags |= DETAIL_RESIDENTS;
	if (report->shape.format == FORMAT_TEXT)
		detail.flags |= DETAIL_FOR_PEOPLE;
	return detail;
}

bool report_write(const Report *report, Profile *profile, FILE *out, GError **error)
{
	if (report->shape.format != FORMAT_TEXT)
		return report->view->write(&report->shape, profile, out, error);
	g_autoptr(Terminal) terminal = terminal_open(out, true);
	terminal->full_names = report->full_names;
	heading_print(profile, terminal);
	if (profile->row_count)
		report->view->print(&report->shape, profile, terminal);
	else if (profile->event_count && profile->events[0].idle.value)
		terminal_paragraph(terminal, STYLE_PLAIN, 0, "All of the waits were idle.");
	else if (profile->coverage.unselected)
		terminal_paragraph(
			terminal, STYLE_PLAIN, 0,
			"No samples match the selection. To see what there is, leave it out and add "
			"--by comm,pid,image.");
	else
		terminal_paragraph(terminal, STYLE_PLAIN, 0,
				   profile->events[0].is_level
					   ? "Nothing that was sampled was still held."
					   : "No samples were taken.");
	resident_table_print(profile, terminal);
	return true;
}
