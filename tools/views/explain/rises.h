/* Finds when a service used much more CPU or memory, or waited much longer, than it had before. */
#pragma once

#include "tools/views/explain/episodes.h"
#include "tools/views/explain/inquiry.h"

/* Something that can rise. Its amounts are in seconds, or in megabytes. */
typedef struct {
	const char *kind;  /* of its findings */
	const char *event; /* NULL for CPU time */
	double unit;	   /* the weight of an amount of one */
	LeastRise least;
	double importance; /* of an amount of one */
} Signal;

extern const Signal cpu_signal, wait_signal, memory_signal;

/* What sort of series a rise was found in. */
typedef enum {
	RISE_OF_SERVICE,
	RISE_OF_STACK,
	RISE_OF_SIGNS, /* resident memory or use of disks, by the vital signs */
} RiseSource;

typedef struct {
	const Signal *signal;
	char *service; /* NULL when samples have no cgroup */
	WaitReason wait;
	TimeRange when, baseline;
	bool goes_on;
	int64_t interval; /* how exactly `when` is known, in ns */
	RiseSource source;
	double usual;  /* an amount a second */
	double excess; /* an amount */
} Rise;

/* For an episode in the buckets of `profile`. It is of no service yet. */
Rise rise_of_episode(const Signal *signal, const Profile *profile, const Episode *episode);
/* Roughly the seconds that it cost. */
double rise_importance(const Rise *rise);

/* An array of Rise, which frees their strings. */
GArray *rises_new(void);

/* Adds those of a signal. Of a service's rises that overlap, only the largest of a kind is added.
 */
bool rises_find(const Inquiry *inquiry, const Signal *signal, GArray *rises, GError **error);
/* Looks again, at shorter intervals, for when it began and ended. */
bool rise_refine(const Inquiry *inquiry, Rise *rise, GError **error);
/* By how many bytes its service's resident memory had grown a little after it. It may be negative.
 */
bool rise_find_kept_memory(const Inquiry *inquiry, const Rise *rise, double *bytes, GError **error);
