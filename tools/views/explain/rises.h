/* Finds when a service used much more CPU, or waited much longer, than it had before. */
#pragma once

#include "tools/views/explain/inquiry.h"

typedef struct {
	const char *event; /* NULL for CPU time */
	char *service;	   /* NULL when samples have no cgroup */
	WaitReason wait;
	TimeRange when, baseline;
	bool goes_on;
	int64_t interval; /* how exactly `when` is known, in ns */
	bool is_of_one_stack;
	double usual;  /* in CPUs or threads */
	double excess; /* in seconds */
} Rise;

/* An array of Rise, which frees their strings. */
GArray *rises_new(void);

/* Adds those of an event. Of a service's rises that overlap, only the largest of a kind is added.
 */
bool rises_find(const Inquiry *inquiry, const char *event, GArray *rises, GError **error);
/* Looks again, at shorter intervals, for when it began and ended. */
bool rise_refine(const Inquiry *inquiry, Rise *rise, GError **error);
