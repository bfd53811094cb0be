#include "tools/views/diff/diff.h"

#include "tools/cli/destination.h"
#include "tools/formats/export/html.h"
#include "tools/select/key_flag.h"
#include "tools/views/diff/caveats.h"
#include "tools/views/diff/changes.h"
#include "tools/views/diff/gate.h"

G_DEFINE_QUARK(tally_regression_error, regression_error)

struct Diff {
	char *by, *threshold, *limit, *fail_above;
	int inclusive, shares;
	struct poptOption row_table[5], table[4];

	Format format;
	Keys keys;
	Cutoff cutoff;
	double most_growth;
};

Diff *diff_new(void)
{
	Diff *diff = g_new0(Diff, 1);
	const struct poptOption row_table[G_N_ELEMENTS(diff->row_table)] = {
		{ "by", 0, POPT_ARG_STRING, &diff->by, 0, KEYS_HELP " (default: symbol)",
		  "KEY,..." },
		{ "inclusive", 0, POPT_ARG_NONE, &diff->inclusive, 0,
		  "count the time of each function's callees too", NULL },
		{ "threshold", 0, POPT_ARG_STRING, &diff->threshold, 0,
		  "hide changes below this share of the total", "PERCENT" },
		{ "limit", 'n', POPT_ARG_STRING, &diff->limit, 0,
		  "show only the first N rows; 0 for all", "N" },
	};
	const struct poptOption table[G_N_ELEMENTS(diff->table)] = {
		{ "shares", 0, POPT_ARG_NONE, &diff->shares, 0,
		  "compare shares of the total, which a slower machine leaves alone", NULL },
		{ "fail-above", 0, POPT_ARG_STRING, &diff->fail_above, 0,
		  "exit with 3 if the total or a row grew significantly by this share of the baseline's total",
		  "PERCENT" },
		{ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = diff->row_table },
	};
	memcpy(diff->row_table, row_table, sizeof row_table);
	memcpy(diff->table, table, sizeof table);
	return diff;
}

void diff_free(Diff *diff)
{
	g_free(diff->by);
	g_free(diff->threshold);
	g_free(diff->limit);
	g_free(diff->fail_above);
	g_free(diff);
}

struct poptOption diff_options(Diff *diff)
{
	return (struct poptOption){
		NULL, 0, POPT_ARG_INCLUDE_TABLE, diff->table, 0, "What to compare:", NULL
	};
}

struct poptOption diff_row_options(Diff *diff)
{
	return (struct poptOption){
		NULL, 0, POPT_ARG_INCLUDE_TABLE, diff->row_table, 0, "Which rows to show:", NULL
	};
}

bool diff_parse(Diff *diff, Format format, GError **error)
{
	diff->format = format;
	return keys_parse(diff->by ? diff->by : "symbol", &diff->keys, error) &&
	       cutoff_parse(diff->threshold, diff->limit, &diff->cutoff, error) &&
	       (!diff->fail_above ||
		percent_parse("--fail-above", diff->fail_above, &diff->most_growth, error));
}

Format diff_format(const Diff *diff)
{
	return diff->format;
}

Cutoff diff_cutoff(const Diff *diff)
{
	return diff->cutoff;
}

static CompareBy compare_by(const Diff *diff, bool by_time)
{
	Keys keys = diff->format == FORMAT_TEXT ? keys_with_definitions(&diff->keys) : diff->keys;
	return (CompareBy){ keys, diff->inclusive, by_time, diff->shares, diff->fail_above };
}

Detail diff_detail(const Diff *diff)
{
	CompareBy by = compare_by(diff, false);
	Detail detail = comparison_detail(&by);
	if (diff->format == FORMAT_HTML) {
		detail.flags = (detail.flags & ~DETAIL_WITHOUT_CODE) | HTML_DIFF_FLAGS;
		detail.inclusive_keys = 0;
	}
	return detail;
}

Comparison *diff_compare(const Diff *diff, Profile *before, Profile *after, bool by_time,
			 GError **error)
{
	CompareBy by = compare_by(diff, by_time);
	return comparison_new(before, after, &by, error);
}

bool diff_print(const Diff *diff, const Comparison *comparison, FILE *out, GError **error)
{
	if (diff->format != FORMAT_HTML) {
		changes_write(comparison, diff->format, diff->cutoff, out);
		return true;
	}
	g_autoptr(GPtrArray) caveats = comparison_caveats(comparison);
	return changes_write_page(comparison, caveats, out, error);
}

bool diff_write(const Diff *diff, Profile *before, Profile *after, bool by_time, const char *path,
		GError **error)
{
	g_autoptr(Comparison) comparison = diff_compare(diff, before, after, by_time, error);
	g_autoptr(Destination) destination = comparison ? destination_open(path, error) : NULL;
	if (!destination || !diff_print(diff, comparison, destination->out, error) ||
	    !destination_commit(destination, error))
		return false;
	g_autofree char *regression =
		diff->fail_above ? gate_find_regression(comparison, diff->most_growth) : NULL;
	if (regression)
		g_set_error_literal(error, REGRESSION_ERROR, 0, regression);
	return !regression;
}

int diff_finish(const Command *command, const GError *error)
{
	int status = command_finish(command, error);
	return error && error->domain == REGRESSION_ERROR ? EXIT_REGRESSION : status;
}
