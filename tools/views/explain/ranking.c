#include "tools/views/explain/ranking.h"

#include "tools/views/explain/rises.h"

/* After this long, a rise's level is the usual one, and a further rise is a finding of its own. */
#define SETTLED_AFTER (300 * NS_PER_SECOND)

static bool is_of_kind(const Finding *finding, const char *kind)
{
	return g_str_equal(finding->kind, kind);
}

static bool is_rise(const Finding *finding)
{
	return is_of_kind(finding, "cpu") || is_of_kind(finding, "wait") ||
	       is_of_kind(finding, "memory");
}

static bool share_service(const Finding *a, const Finding *b)
{
	return !g_strcmp0(a->service, b->service);
}

static bool start_together(const Finding *a, const Finding *b)
{
	return overlap(a->when, b->when) && ABS(a->when.start - b->when.start) <= SAME_START;
}

/* Starting a process takes CPU time in the kernel and the dynamic loader, and makes others wait. */
static void merge_into_storms(GArray *findings)
{
	for (size_t i = findings->len; i-- > 0;) {
		const Finding *rise = &g_array_index(findings, Finding, i);
		if (!is_rise(rise) || is_of_kind(rise, "memory") || rise->is_of_own_code)
			continue;
		for (size_t k = 0; k < findings->len; k++) {
			Finding *storm = &g_array_index(findings, Finding, k);
			if (is_of_kind(storm, "forks") && share_service(storm, rise) &&
			    overlap(storm->when, rise->when) &&
			    rise->when.start >= storm->when.start - SAME_START) {
				storm->importance += rise->importance;
				g_array_remove_index(findings, i);
				break;
			}
		}
	}
}

static bool is_peak_of(const Finding *peak, const Finding *whole)
{
	return is_rise(peak) && is_of_kind(whole, peak->kind) && share_service(peak, whole) &&
	       peak->symbol && !g_strcmp0(peak->symbol, whole->symbol) &&
	       whole->when.start < peak->when.start && peak->when.end <= whole->when.end &&
	       peak->when.start - whole->when.start < SETTLED_AFTER &&
	       peak->importance < whole->importance;
}

/* After a gap or a dip, the level that a slower deploy brought looks like a rise again. */
static bool repeats_deploy(const Finding *rise, const Finding *deploy)
{
	return is_of_kind(rise, "cpu") && is_of_kind(deploy, "deploy") &&
	       share_service(rise, deploy) && rise->symbol &&
	       !g_strcmp0(rise->symbol, deploy->symbol) && overlap(rise->when, deploy->when) &&
	       rise->rate < cpu_resource.least.ratio * deploy->rate;
}

static void drop_repeats(GArray *findings)
{
	for (size_t i = findings->len; i-- > 0;) {
		const Finding *all = (const Finding *)findings->data;
		bool repeats = false;
		for (size_t k = 0; k < findings->len; k++)
			repeats |= is_peak_of(&all[i], &all[k]) || repeats_deploy(&all[i], &all[k]);
		if (repeats)
			g_array_remove_index(findings, i);
	}
}

/* Whether `later` is more likely to follow from `cause` than to be independent of it. */
static bool may_follow_from(const Finding *later, const Finding *cause)
{
	/* Whoever ends a runaway job is not its cause. */
	if (is_of_kind(later, "killed"))
		return share_service(later, cause) && !is_of_kind(cause, "killed") &&
		       cause->when.start < later->when.start &&
		       later->when.start <= cause->when.end + SAME_START;
	if (!is_of_kind(later, "wait") || !start_together(later, cause) || cause->is_of_victim)
		return false;
	/* While a service is busier, its threads mostly wait for its own work. */
	return (is_of_kind(cause, "cpu") && share_service(later, cause)) ||
	       (later->is_of_victim && !is_of_kind(cause, "memory") &&
		!is_of_kind(cause, "killed"));
}

/* Lowers the importance of each finding of this kind to below that of its largest likely cause. */
static void put_after_causes(GArray *findings, const char *kind)
{
	Finding *all = (Finding *)findings->data, *end = all + findings->len;
	for (Finding *later = all; later < end; later++) {
		double largest = 0;
		for (const Finding *cause = all; is_of_kind(later, kind) && cause < end; cause++)
			if (may_follow_from(later, cause))
				largest = MAX(largest, cause->importance);
		if (largest > 0)
			later->importance = MIN(later->importance,
						largest / (is_of_kind(later, "killed") ? 10 : 2));
	}
}

static int most_important_first(const void *left, const void *right)
{
	const Finding *a = left, *b = right;
	return (a->importance < b->importance) - (a->importance > b->importance);
}

void findings_rank(GArray *findings)
{
	if (!findings->len)
		return;
	merge_into_storms(findings);
	drop_repeats(findings);
	put_after_causes(findings, "wait");
	put_after_causes(findings, "killed");
	g_array_sort(findings, most_important_first);
}
