#include "tools/formats/export/html.h"
#include "tools/profile/counters.h"
#include "tools/views/diff/diff.h"
#include "tools/views/diff/sides.h"
#include "tools/views/web/question.h"

static bool write_profile(const Question *question, const SelectOptions *options, bool with_times,
			  FILE *out, GError **error)
{
	Query query = select_options_query(options, (Detail)HTML_DETAIL);
	QueryStore *store = question->site->store;
	/* Lanes show who woke a thread, which a server does not know. */
	if (with_times && query_store_path(store))
		query.detail.flags |= DETAIL_WAKER;
	if (!with_times)
		query.detail.most_buckets = 0;
	g_autoptr(Profile) profile = question_ask(question, store, options, &query, error);
	if (!profile)
		return false;
	profile_lead_with_sampled_event(profile);
	return html_write(profile, out, error);
}

static bool write_comparison(const Question *question, const SelectOptions *options, Sides *sides,
			     FILE *out, GError **error)
{
	const Site *site = question->site;
	g_autoptr(Diff) diff = diff_new();
	if (!diff_parse(diff, FORMAT_HTML, error))
		return false;
	Query after = select_options_query(options, diff_detail(diff)), before;
	if (!sides_make_queries(sides, site->store, !site->baseline, &before, &after, error))
		return false;
	sides->after = question_ask(question, site->store, options, &after, error);
	if (!sides->after)
		return false;
	sides->before =
		question_ask(question, site->baseline ?: site->store, options, &before, error);
	if (!sides->before) {
		g_prefix_error(error, "the baseline: ");
		return false;
	}
	g_autoptr(Comparison) comparison =
		diff_compare(diff, sides->before, sides->after, sides_are_ranges(sides), error);
	return comparison && diff_print(diff, comparison, out, error);
}

bool profile_answer(const Question *question, FILE *out, GError **error)
{
	int with_times = 0;
	g_auto(Sides) sides = { 0 };
	const struct poptOption table[] = {
		{ .longName = "times", .argInfo = POPT_ARG_NONE, .arg = &with_times },
		sides_options(&sides),
		POPT_TABLEEND,
	};
	g_autoptr(SelectOptions) options = question_parse(question, table, error);
	if (!options)
		return false;
	return question->site->baseline || sides_are_ranges(&sides)
		       ? write_comparison(question, options, &sides, out, error)
		       : write_profile(question, options, with_times, out, error);
}
