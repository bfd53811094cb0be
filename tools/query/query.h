/* A question to a store of samples, as a plain value, and the ways that it can fail. */
#pragma once

#include "tools/profile/profile.h"
#include "tools/query/selection.h"

typedef enum {
	/* Exact while every sample is held, unless DETAIL_FOR_PEOPLE and that would be slow. */
	ACCURACY_DEFAULT,
	ACCURACY_EXACT,	   /* or else an error */
	ACCURACY_ESTIMATE, /* wherever there is a subsample that is large enough */
} Accuracy;

/* It borrows all that it points to. */
typedef struct {
	Selection selection;
	Detail detail;
	Accuracy accuracy;
} Query;

/*
 * A callback for a query's progress. It is called several times a second, on the thread that asked.
 */
typedef struct {
	/* `total` is 0 when it is not known. False cancels the query. */
	bool (*update)(void *data, uint64_t done, uint64_t total);
	void *data;
} ProgressCallback;

/* False, with QUERY_ERROR_CANCELLED, if it cancels. `on_progress` may be NULL. */
bool progress_callback_call(const ProgressCallback *on_progress, uint64_t done, uint64_t total,
			    GError **error);

#define QUERY_ERROR query_error_quark()
GQuark query_error_quark(void);

typedef enum {
	QUERY_ERROR_EMPTY, /* there are no samples at all */
	QUERY_ERROR_RANGE, /* none of them reaches into the range */
	QUERY_ERROR_EVENT,
	QUERY_ERROR_UNSUPPORTED, /* this source cannot answer that */
	QUERY_ERROR_TOO_LARGE,
	QUERY_ERROR_CANCELLED,
} QueryError;

/* Whether a source may answer from a subsample, though it holds every sample. */
bool query_may_estimate(const Query *query);
/* For sources: fails with QUERY_ERROR_TOO_LARGE if an answer may not take that many bytes. */
bool query_check_size(size_t size, GError **error);

/* For sources: an empty profile of the query's detail. */
Profile *query_new_profile(const Query *query);
/* For sources, once the profile has its times: fails if it needs more than most_buckets. */
bool query_check_buckets(const Profile *profile, GError **error);
