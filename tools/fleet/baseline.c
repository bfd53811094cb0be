#include "tools/fleet/baseline.h"

#include "tools/fleet/labels.h"
#include "tools/fleet/schema.h"

void baseline_clear(Baseline *baseline)
{
	sides_clear(&baseline->ranges);
	g_strfreev(baseline->hosts);
	g_strfreev(baseline->labels);
}

/* Both are widened to whole minutes later, so the minute between them goes to the second alone. */
static void keep_apart(Question *first, const Question *second)
{
	if (first->until <= second->since)
		first->until = MIN(first->until, question_seconds(second).start * NS_PER_SECOND);
}

static bool apply_ranges(const Sides *ranges, Question *before, Question *after, GError **error)
{
	Selection old = *after->selection, new = *after->selection;
	if (!sides_choose_ranges(ranges, &old, &new, error))
		return false;
	before->since = old.since;
	before->until = old.until;
	after->since = new.since;
	after->until = new.until;
	keep_apart(before, after);
	keep_apart(after, before);
	return true;
}

/* The baseline keeps the labels whose keys it does not give itself. */
static void inherit_labels(Baseline *baseline, char *const *labels)
{
	size_t own = baseline->labels ? g_strv_length(baseline->labels) : 0, count = own;
	for (; labels && *labels; labels++) {
		bool given = false;
		for (size_t i = 0; i < own; i++)
			given |= labels_have_same_key(baseline->labels[i], *labels);
		if (given)
			continue;
		baseline->labels = g_renew(char *, baseline->labels, count + 2);
		baseline->labels[count++] = g_strdup(*labels);
		baseline->labels[count] = NULL;
	}
}

bool baseline_apply(Baseline *baseline, Question *before, Question *after, GError **error)
{
	*before = *after;
	bool by_time = sides_are_ranges(&baseline->ranges);
	if (by_time == (baseline->hosts || baseline->labels)) {
		g_set_error(
			error, USAGE_ERROR, 0,
			"give the baseline either by time, with --before-since and --before-until, "
			"or with --before-label and --before-host");
		return false;
	}
	if (by_time)
		return apply_ranges(&baseline->ranges, before, after, error);
	if (!labels_parse(baseline->labels, "--before-label", error))
		return false;
	inherit_labels(baseline, after->labels);
	before->labels = baseline->labels;
	before->hosts = baseline->hosts ? baseline->hosts : after->hosts;
	return true;
}
