/* Finds when a service used much more CPU or memory, or waited much longer, than it had before. */
#pragma once

#include "tools/views/explain/episodes.h"
#include "tools/views/explain/inquiry.h"

/* Something whose use can rise: CPU time, waits or memory. Amounts are in seconds or megabytes. */
typedef struct {
	const char *kind;  /* of its findings */
	const char *event; /* NULL for CPU time */
	double unit;	   /* the weight of an amount of one */
	LeastRise least;
	double importance; /* of an amount of one */
} Resource;

extern const Resource cpu_resource, wait_resource, memory_resource;

/* What sort of series a rise was found in. */
typedef enum {
	RISE_OF_SERVICE,
	RISE_OF_STACK,
	RISE_OF_SIGNS, /* resident memory or use of disks, by the vital signs */
} RiseSource;

typedef struct {
	const Resource *resource;
	char *service; /* NULL when samples have no cgroup */
	WaitReason wait;
	TimeRange when, baseline;
	bool goes_on;
	bool is_steady;	  /* it lasted all through the history, so it has no baseline */
	int64_t interval; /* how exactly `when` is known, in ns */
	RiseSource source;
	double usual;  /* an amount a second */
	double excess; /* an amount */
} Rise;

/* Makes the rise of an episode in the buckets of `profile`. The caller sets its service. */
Rise rise_of_episode(const Resource *resource, const Profile *profile, const Episode *episode);
/* Roughly the seconds that the rise cost. */
double rise_importance(const Rise *rise);

/* An array of Rise, which frees their strings. */
GArray *rises_new(void);

/*
 * Adds the rises of one resource to `rises`. Of a service's rises of one kind that overlap and
 * start together, only the largest is kept.
 */
bool rises_find(const Inquiry *inquiry, const Resource *resource, GArray *rises, GError **error);
/* Reads the time around a rise again, at shorter intervals, to find when it began and ended. */
bool rise_refine(const Inquiry *inquiry, Rise *rise, GError **error);
/*
 * Finds by how many bytes the service's resident memory had grown a little after the rise. The
 * result may be negative.
 */
bool rise_find_kept_memory(const Inquiry *inquiry, const Rise *rise, double *bytes, GError **error);
