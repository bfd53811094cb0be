#include "tools/query/query.h"

#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/profile/builder.h"

/* The rest of 256 MB is for reading the answer and for showing it. */
#define ANSWER_MAX_SIZE ((size_t)112 << 20)

G_DEFINE_QUARK(tally_query_error, query_error)

bool watcher_update(const Watcher *watcher, uint64_t done, uint64_t total, GError **error)
{
	if (!watcher || watcher->update(watcher->data, done, total))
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

Profile *query_new_profile(const Query *query)
{
	return profile_new(detail_with_inlines(query->detail, !query->selection.no_inline));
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
