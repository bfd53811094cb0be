#include "tools/query/query.h"

#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/profile/builder.h"
#include "tools/profile/waiting.h"

/* The rest of 256 MB is for reading the answer and for showing it. */
#define ANSWER_MAX_SIZE ((size_t)112 << 20)

G_DEFINE_QUARK(tally_query_error, query_error)

bool progress_callback_call(const ProgressCallback *on_progress, uint64_t done, uint64_t total,
			    GError **error)
{
	if (!on_progress || on_progress->update(on_progress->data, done, total))
		return true;
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_CANCELLED, "the query was cancelled");
	return false;
}

bool query_may_estimate(const Query *query)
{
	return query->accuracy == ACCURACY_ESTIMATE ||
	       (query->accuracy == ACCURACY_DEFAULT && query->detail.flags & DETAIL_FOR_PEOPLE);
}

bool query_check_size(size_t size, GError **error)
{
	if (size > ANSWER_MAX_SIZE)
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE, "the answer is too large");
	return size <= ANSWER_MAX_SIZE;
}

/*
 * Telling idle waits from others needs their stacks. Sums of all events by thread or time read no
 * stacks, and so leave idle waits in.
 */
static bool sets_idle_apart(const Query *query)
{
	const Selection *selection = &query->selection;
	bool wanted = !selection->events && !(query->detail.flags & DETAIL_WITHOUT_CODE);
	for (char **event = selection->events; event && *event; event++)
		wanted |= g_ascii_strcasecmp(*event, OFF_CPU_EVENT) == 0;
	return wanted && !selection->idle;
}

Profile *query_new_profile(const Query *query)
{
	Detail detail = detail_with_inlines(query->detail, !query->selection.no_inline);
	detail.flags |= sets_idle_apart(query) ? DETAIL_IDLE_APART : 0;
	return profile_new(detail);
}

bool query_check_buckets(const Profile *profile, GError **error)
{
	unsigned most = profile->detail.most_buckets;
	if (!most || profile_bucket_count(profile) <= most)
		return true;
	g_set_error(
		error, QUERY_ERROR, QUERY_ERROR_RANGE,
		"that would be %s intervals, and the most is %s\nChoose longer ones, or a shorter range.",
		amount_count(profile_bucket_count(profile)).text, amount_count(most).text);
	return false;
}
