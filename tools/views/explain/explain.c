#include "tools/views/explain/explain.h"

#include "tools/views/explain/log_findings.h"
#include "tools/views/explain/ranking.h"
#include "tools/views/explain/signs.h"
#include "tools/views/explain/wording.h"

#define MINUTE (60 * NS_PER_SECOND)

enum {
	MOST_FINDINGS = 20, /* of rises, and as many of the log */
	MOST_STARVED = 3,   /* services that are said to wait for a CPU at one time */
};

static bool add_deploys(const Inquiry *inquiry, const GArray *deploys, Explanation *explanation,
			GError **error)
{
	for (size_t i = 0; i < deploys->len; i++) {
		const Deploy *deploy = &g_array_index(deploys, Deploy, i);
		if (!overlap(deploy->after, explanation->range))
			continue;
		Finding finding;
		if (!finding_of_deploy(inquiry, deploy, &finding, error))
			return false;
		g_array_append_val(explanation->findings, finding);
		/* A deploy that cost nothing is told only if it happened within the range. */
		if (!finding.importance && deploy->after.start < explanation->range.start)
			g_array_set_size(explanation->findings, explanation->findings->len - 1);
	}
	return true;
}

static void note_left_out(Explanation *explanation, size_t count, const char *what)
{
	if (count > MOST_FINDINGS)
		g_ptr_array_add(explanation->notes,
				g_strdup_printf("%zu %s are left out. A shorter range, "
						"or --service, shows them.",
						count - MOST_FINDINGS, what));
}

/* A deploy begins by stopping the old build. */
static bool is_part_of_deploy(const LogLine *line, const GArray *deploys)
{
	for (size_t i = 0; line->entry.kind == LOG_KILLED && i < deploys->len; i++) {
		const Deploy *deploy = &g_array_index(deploys, Deploy, i);
		if (!g_strcmp0(deploy->service, line->service) &&
		    ABS(deploy->after.start - line->entry.when.start) <= SAME_START)
			return true;
	}
	return false;
}

typedef struct {
	LogLine *line;
	double importance;
} RankedLine;

/* Among equals, the latest first. */
static int compare_lines(const void *left, const void *right)
{
	const RankedLine *a = left, *b = right;
	return (a->importance < b->importance) - (a->importance > b->importance)
		       ?: (a->line < b->line) - (a->line > b->line);
}

static bool add_lines(const Inquiry *inquiry, Log *log, Explanation *explanation, GError **error)
{
	g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(RankedLine));
	for (size_t i = 0; i < log->lines->len; i++) {
		LogLine *line = &g_array_index(log->lines, LogLine, i);
		if (!overlap(line->entry.when, explanation->range) ||
		    is_part_of_deploy(line, log->deploys))
			continue;
		RankedLine judged = { line, line_importance(log, line) };
		if (judged.importance > 0)
			g_array_append_val(ranked, judged);
	}
	g_array_sort(ranked, compare_lines);
	for (size_t i = 0; i < MIN(ranked->len, MOST_FINDINGS); i++) {
		Finding finding;
		if (!finding_of_line(inquiry, log, g_array_index(ranked, RankedLine, i).line,
				     &finding, error))
			return false;
		g_array_append_val(explanation->findings, finding);
	}
	note_left_out(explanation, ranked->len, "lines of the log");
	return true;
}

static bool add_log(const Inquiry *inquiry, Explanation *explanation, GError **error)
{
	Query query = inquiry->query;
	query.selection.since = inquiry->history.start;
	query.selection.until = inquiry->history.end;
	g_autoptr(Log) log = log_read(inquiry->store, &query, inquiry->on_progress, error);
	for (size_t i = 0; log && i < log->notes->len; i++)
		if (!g_ptr_array_find_with_equal_func(explanation->notes, log->notes->pdata[i],
						      g_str_equal, NULL))
			g_ptr_array_add(explanation->notes, g_strdup(log->notes->pdata[i]));
	return log && add_deploys(inquiry, log->deploys, explanation, error) &&
	       add_lines(inquiry, log, explanation, error);
}

/*
 * Whether a finding of the log already explains a rise. A slower deploy takes CPU time. New
 * processes wait for a CPU, and so does a throttled service. A handler of crashes may touch much
 * memory, which goes with the process.
 */
static bool accounts_for(const Finding *finding, const Rise *rise)
{
	if (g_strcmp0(finding->service, rise->service) || !overlap(finding->when, rise->when))
		return false;
	if (g_str_equal(finding->kind, "throttled"))
		return rise->wait == WAIT_THROTTLED || rise->wait == WAIT_RUN_QUEUE;
	if (g_str_equal(finding->kind, "forks"))
		return rise->wait == WAIT_RUN_QUEUE;
	if (ABS(finding->when.start - rise->when.start) > SAME_START + rise->interval)
		return false;
	if (g_str_equal(finding->kind, "crash"))
		return rise->resource == &memory_resource;
	return g_str_equal(finding->kind, "deploy") && finding->importance &&
	       rise->resource == &cpu_resource;
}

/* Whether the waiting service itself used more CPU meanwhile, and no other rose twice as much. */
static bool waits_for_itself(const Rise *wait, const GArray *rises)
{
	double own = 0, others = 0;
	for (size_t i = 0; i < rises->len; i++) {
		const Rise *rise = &g_array_index(rises, Rise, i);
		double *most = g_strcmp0(rise->service, wait->service) ? &others : &own;
		if (rise->resource == &cpu_resource && overlap(rise->when, wait->when))
			*most = MAX(*most,
				    rise->excess / (double)(rise->when.end - rise->when.start));
	}
	return own > 0 && others < 2 * own;
}

/*
 * Whether a finding of the log explains the rise, or it is the wait for a CPU of the very service
 * that is using them up.
 */
static bool is_told_otherwise(const Rise *rise, const GArray *rises, const GArray *findings)
{
	for (size_t i = 0; i < findings->len; i++)
		if (accounts_for(&g_array_index(findings, Finding, i), rise))
			return true;
	return rise->wait == WAIT_RUN_QUEUE && waits_for_itself(rise, rises);
}

/* When CPUs are short every service waits for one. `rises` has the largest first. */
static bool is_one_of_many_starved(const Rise *rise, const GArray *rises, const GArray *findings)
{
	size_t larger = 0;
	for (const Rise *other = (const Rise *)rises->data;
	     rise->wait == WAIT_RUN_QUEUE && other < rise; other++)
		larger += other->wait == WAIT_RUN_QUEUE && overlap(other->when, rise->when) &&
			  ABS(other->when.start - rise->when.start) <= SAME_START &&
			  !is_told_otherwise(other, rises, findings);
	return larger >= MOST_STARVED;
}

static int compare_rises(const void *left, const void *right)
{
	double a = rise_importance(left), b = rise_importance(right);
	return (a < b) - (a > b);
}

/* `missing` is the note for samples that lack the resource's event. */
static bool find_if_recorded(const Inquiry *inquiry, const Resource *resource, const char *missing,
			     GArray *rises, GPtrArray *notes, GError **error)
{
	g_autoptr(GError) failure = NULL;
	if (rises_find(inquiry, resource, rises, &failure))
		return true;
	if (!g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_EVENT)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	g_ptr_array_add(notes, g_strdup(missing));
	return true;
}

/* Of the memory that was touched, only what stayed resident counts. */
static bool drop_churn(const Inquiry *inquiry, GArray *rises, TimeRange range, GError **error)
{
	for (size_t i = rises->len; i-- > 0;) {
		Rise *rise = &g_array_index(rises, Rise, i);
		double kept;
		if (rise->resource != &memory_resource || !overlap(rise->when, range))
			continue;
		if (!rise_find_kept_memory(inquiry, rise, &kept, error))
			return false;
		kept /= memory_resource.unit;
		if (kept < MAX(memory_resource.least.amount, rise->excess / 4))
			g_array_remove_index(rises, i);
		else
			rise->excess = kept;
	}
	return true;
}

static bool find_rises(const Inquiry *inquiry, GArray *rises, Explanation *explanation,
		       GError **error)
{
	return rises_find(inquiry, &cpu_resource, rises, error) &&
	       find_if_recorded(inquiry, &wait_resource, "Waits were not recorded.", rises,
				explanation->notes, error) &&
	       find_if_recorded(inquiry, &memory_resource, "The growth of memory was not recorded.",
				rises, explanation->notes, error) &&
	       drop_churn(inquiry, rises, explanation->range, error) &&
	       signs_find_rises(inquiry, rises, error);
}

static bool add_rises(const Inquiry *inquiry, Explanation *explanation, GError **error)
{
	g_autoptr(GArray) rises = rises_new();
	if (!find_rises(inquiry, rises, explanation, error))
		return false;
	g_array_sort(rises, compare_rises);
	size_t count = 0;
	for (size_t i = 0; i < rises->len; i++) {
		Rise *rise = &g_array_index(rises, Rise, i);
		if (!overlap(rise->when, explanation->range) ||
		    is_told_otherwise(rise, rises, explanation->findings) ||
		    is_one_of_many_starved(rise, rises, explanation->findings) ||
		    ++count > MOST_FINDINGS)
			continue;
		Finding finding;
		if (!rise_refine(inquiry, rise, error) ||
		    !finding_of_rise(inquiry, rise, &finding, error))
			return false;
		g_array_append_val(explanation->findings, finding);
		if (!finding.importance)
			g_array_set_size(explanation->findings, explanation->findings->len - 1);
	}
	note_left_out(explanation, count, "smaller findings");
	return true;
}

static void *copy_text(const void *text, G_GNUC_UNUSED void *data)
{
	return g_strdup(text);
}

/*
 * Narrows `range` to the time that the store has samples for. `damage`, unless NULL, gets a note
 * for each thing that could not be read.
 */
static bool find_held(const Inquiry *inquiry, TimeRange *range, GPtrArray *damage, GError **error)
{
	g_autoptr(Profile) profile = inquiry_ask(inquiry, (SampleChoice){ .range = *range },
						 (Detail){ .flags = DETAIL_WITHOUT_CODE }, error);
	if (!profile)
		return false;
	*range = (TimeRange){ profile->start, profile->end };
	if (damage)
		g_ptr_array_extend(damage, profile->damage, copy_text, NULL);
	if (!profile->end)
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_RANGE,
			    "the samples in %s have no times", profile->origin.source);
	else if (g_strcmp0(profile->events[0].unit, "ns") != 0)
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_EVENT,
			    "%s is of %s, and only CPU time and waits can be explained",
			    profile->origin.source, profile->events[0].name);
	else if (!profile->row_count && profile->coverage.unselected)
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_EMPTY,
			    "no samples match the selection%s%s", profile->nearest ? "\n" : "",
			    profile->nearest ?: "");
	else
		return true;
	return false;
}

static bool explain_with(Inquiry *inquiry, TimeRange history, Explanation *explanation,
			 GError **error)
{
	inquiry->history = history;
	g_ptr_array_set_size(explanation->notes, 0);
	if (!find_held(inquiry, &inquiry->history, explanation->notes, error))
		return false;
	if (!add_log(inquiry, explanation, error))
		return false;
	if (inquiry->history.end - inquiry->history.start >= LEAST_HISTORY) {
		if (!add_rises(inquiry, explanation, error))
			return false;
	} else if (explanation->findings->len) {
		g_ptr_array_add(explanation->notes,
				g_strdup("Only the log was looked at: to tell what is usual, 30 "
					 "seconds of samples are needed."));
	} else {
		g_set_error(
			error, QUERY_ERROR, QUERY_ERROR_RANGE,
			"there are too few seconds of samples to tell what is usual: 30 are needed\n"
			"To see what ran in them, use tally report.");
		return false;
	}
	findings_rank(explanation->findings);
	return true;
}

bool explain(Inquiry inquiry, int64_t moment, Explanation *explanation, GError **error)
{
	const Selection *selection = &inquiry.query.selection;
	TimeRange range = { selection->since, selection->until };
	if (moment != NO_MOMENT)
		range = (TimeRange){ moment - MINUTE, MIN(moment, INT64_MAX - MINUTE) + MINUTE };
	*explanation =
		(Explanation){ findings_new(), g_ptr_array_new_with_free_func(g_free), range };
	if (!find_held(&inquiry, &explanation->range, NULL, error))
		return false;

	range = explanation->range;
	int64_t end = range.end + (moment == NO_MOMENT ? 0 : 5 * MINUTE);
	int64_t start = range.start - MAX(15 * MINUTE, (range.end - range.start) / 2);
	if (!explain_with(&inquiry, (TimeRange){ start, end }, explanation, error))
		return false;
	/* What began long before the moment looks usual beside the last few minutes. */
	if (moment == NO_MOMENT || explanation->findings->len ||
	    inquiry.history.start > start + MINUTE)
		return true;
	return explain_with(&inquiry, (TimeRange){ moment - 360 * MINUTE, end }, explanation,
			    error);
}
