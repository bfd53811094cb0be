#include "tools/views/diff/sides.h"

#include "libsample/store/session.h"
#include "tools/select/labels.h"
#include "tools/select/values.h"

void sides_clear(Sides *sides)
{
	g_free(sides->since);
	g_free(sides->until);
	g_strfreev(sides->hosts);
	g_strfreev(sides->labels);
	g_strfreev(sides->operands);
	g_clear_pointer(&sides->before, profile_free);
	g_clear_pointer(&sides->after, profile_free);
}

struct poptOption sides_options(Sides *sides)
{
	const struct poptOption table[G_N_ELEMENTS(sides->table)] = {
		{ "before-since", 0, POPT_ARG_STRING, &sides->since, 0,
		  "the baseline starts at this time", "TIME" },
		{ "before-until", 0, POPT_ARG_STRING, &sides->until, 0,
		  "the baseline ends at this time", "TIME" },
		{ "before-label", 0, POPT_ARG_ARGV, &sides->labels, 0,
		  "with --from, the baseline has this label instead", "KEY=VALUE" },
		{ "before-host", 0, POPT_ARG_ARGV, &sides->hosts, 0,
		  "with --from, the baseline is these hosts", "GLOB" },
	};
	memcpy(sides->table, table, sizeof table);
	return (struct poptOption){ .argInfo = POPT_ARG_INCLUDE_TABLE, .arg = sides->table };
}

bool sides_are_ranges(const Sides *sides)
{
	return sides->since || sides->until;
}

static size_t operand_count(const Sides *sides)
{
	return sides->operands ? g_strv_length(sides->operands) : 0;
}

static const char *mistake_in(const Sides *sides, const SelectOptions *options)
{
	size_t count = operand_count(sides);
	bool by_name = sides->hosts || sides->labels;
	if (!options->location.server.url && by_name)
		return "--before-label and --before-host go with --from URL";
	if (!options->location.server.url)
		return count > 2 || (count == 2 && (options->location.path || options->daemon))
			       ? "there are more than two sessions to compare"
			       : NULL;
	if (count)
		return "--from compares the server's samples with each other, and with no session";
	if (by_name == sides_are_ranges(sides))
		return "give the baseline either by time, with --before-since and --before-until, "
		       "or with --before-label and --before-host";
	return NULL;
}

/* In one store, a range that is open towards the other ends at it. */
static bool close_ranges(QueryStore *store, Selection *before, Selection *after, GError **error)
{
	if (!query_store_settle_times(store, before, error) ||
	    !query_store_settle_times(store, after, error))
		return false;
	if (before->until == INT64_MAX && after->since > before->since)
		before->until = after->since;
	if (after->since == INT64_MIN && before->until < after->until)
		after->since = before->until;
	if (before->until <= after->since || after->until <= before->since)
		return true;
	g_set_error(
		error, USAGE_ERROR, 0,
		"the two ranges overlap\nGive the baseline with --before-since and --before-until, and "
		"the other with --since and --until.");
	return false;
}

/* A server widens ranges to whole minutes, so a minute in both goes to the second alone. */
static void keep_apart(Selection *first, const Selection *second)
{
	if (first->until <= second->since)
		first->until =
			MIN(first->until, second->since - second->since % (60 * NS_PER_SECOND));
}

/*
 * Noise is judged either between slices of time, summed over hosts, or between hosts, summed over
 * time.
 */
static bool adapt_to_server(Sides *sides, Query *before, Query *after, GError **error)
{
	if (sides_are_ranges(sides)) {
		keep_apart(&before->selection, &after->selection);
		keep_apart(&after->selection, &before->selection);
		before->detail.flags = after->detail.flags &= ~DETAIL_RUN;
		return true;
	}
	before->detail.most_buckets = after->detail.most_buckets = 0;
	if (!labels_parse(sides->labels, "--before-label", error))
		return false;
	labels_inherit(&sides->labels, after->selection.labels);
	before->selection.labels = sides->labels;
	before->selection.hosts = sides->hosts ?: after->selection.hosts;
	return true;
}

static bool ask_baseline(Sides *sides, const Command *command, QueryStore *store,
			 const Query *query, GError **error)
{
	sides->before = reading_ask(command, store, query, error);
	if (!sides->before)
		g_prefix_error(error, query_store_path(store) ? "no baseline: " : "the baseline: ");
	return sides->before;
}

static char *previous_recording(const char *path, GError **error)
{
	g_autofree char *previous = g_build_filename(path, PREVIOUS_DIRECTORY, NULL);
	if (g_file_test(previous, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&previous);
	g_set_error(
		error, QUERY_ERROR, QUERY_ERROR_EMPTY,
		"no baseline: %s holds no earlier recording\nRecord again, name two sessions, or give a "
		"range with --before-since and --before-until.",
		path);
	return NULL;
}

static bool open_other_session(Sides *sides, const Command *command, const SelectOptions *options,
			       const Query *query, GError **error)
{
	bool is_named = operand_count(sides);
	g_autofree char *path = is_named ? g_strdup(sides->operands[0])
					 : previous_recording(options->location.path, error);
	SelectOptions baseline = *options;
	baseline.location.path = path;
	if (!path || (is_named && !reading_choose(command, &baseline, error)))
		return false;
	g_autoptr(QueryStore) store = query_store_open(&baseline.location, error);
	return store && ask_baseline(sides, command, store, query, error);
}

bool sides_make_queries(Sides *sides, QueryStore *store, bool holds_both, Query *before,
			Query *after, GError **error)
{
	*before = *after;
	bool by_time = sides_are_ranges(sides);
	if (by_time &&
	    !range_parse("--before-", sides->since, sides->until, &before->selection, error))
		return false;
	if (holds_both && by_time &&
	    !close_ranges(store, &before->selection, &after->selection, error))
		return false;
	return query_store_path(store) || adapt_to_server(sides, before, after, error);
}

bool sides_open(Sides *sides, const Command *command, SelectOptions *options, Detail detail,
		GError **error)
{
	const char *mistake = mistake_in(sides, options);
	if (mistake) {
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
		return false;
	}
	if (operand_count(sides) == 2)
		options->location.path = g_strdup(sides->operands[1]);
	if (!reading_choose(command, options, error)) {
		if (operand_count(sides) == 1)
			g_prefix_error(error, "%s is the baseline, but for the other side ",
				       sides->operands[0]);
		return false;
	}

	g_autoptr(QueryStore) store = query_store_open(&options->location, error);
	bool in_one_store =
		options->location.server.url || (sides_are_ranges(sides) && !operand_count(sides));
	Query after = select_options_query(options, detail), before;
	if (!store || !sides_make_queries(sides, store, in_one_store, &before, &after, error))
		return false;
	sides->after = reading_ask(command, store, &after, error);
	if (!sides->after)
		return false;
	return in_one_store ? ask_baseline(sides, command, store, &before, error)
			    : open_other_session(sides, command, options, &before, error);
}
