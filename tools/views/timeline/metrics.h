/* What `tally timeline --show` charts: metrics over time, each split into every group. */
#pragma once

#include "tools/profile/keys.h"
#include "tools/query/store.h"

#define METRICS_HELP "cpu, wait, rss, io, pressure, throttled"

/* One thing that is charted. The names of --show stand for one of these or for several. */
typedef struct {
	const char *name;
	const char *part; /* NULL unless others have its name */
	const char *unit;
	const char *title;
	const char *event; /* for a metric made from samples; NULL for CPU time */
	int vital;	   /* a Vital, or -1 for a metric made from samples */
} Metric;

/* Parses "cpu,rss" into the set of bits that metrics_read() takes. Fails with a usage error. */
bool metrics_parse(const char *typed, const Keys *keys, unsigned *shown, GError **error);

typedef struct {
	KeyValue values[KEY_COUNT];
	double sum; /* of its points */
} MetricGroup;

typedef struct {
	uint32_t bucket, group;
	double value; /* in the metric's unit, and above 0 */
} Point;

typedef struct {
	const Metric *metric;
	Profile *profile; /* borrowed from the Metrics; it has the buckets and strings */
	bool is_of_host;  /* measured for the whole host, whatever was sampled */
	GArray *groups;	  /* of MetricGroup, the largest first; just one without keys */
	GArray *points;	  /* of Point, by bucket and then by group */
	bool *gaps;	  /* for each bucket */
} Track;

typedef struct {
	Keys keys;
	GArray *tracks;	     /* of Track; never empty */
	GPtrArray *notes;    /* a clause for each reason why a metric is missing */
	GPtrArray *profiles; /* the first is of CPU time */
} Metrics;

/*
 * `length` is as for timeline_detail(), and there may be no keys. Of the query's detail, only the
 * rules and DETAIL_FOR_PEOPLE count. It fails if none of the metrics is held.
 */
Metrics *metrics_read(QueryStore *store, const Query *query, unsigned shown, const Keys *keys,
		      int64_t length, const ProgressCallback *on_progress, GError **error);
void metrics_free(Metrics *metrics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metrics, metrics_free)
