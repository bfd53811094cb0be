/*
 * Finds where a series of rates was well above what went before. tally-explain(1) has the method.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	double *rates; /* an amount a second, for each interval; NAN where nothing was sampling */
	size_t count;
	double seconds; /* of an interval */
	double grain;	/* the amount that one sample stands for, which tells the noise */
} RateSeries;

/* The smallest rise that is worth a mention. */
typedef struct {
	double rate;   /* above the usual */
	double amount; /* above the usual, summed over the whole rise */
	double ratio;  /* to the usual */
} LeastRise;

/* [start, end), as indexes of intervals. */
typedef struct {
	size_t start, end;
} IntervalRange;

typedef struct {
	IntervalRange when;
	IntervalRange baseline; /* a quiet range before it */
	double rate, usual;
} Episode;

/* Adds to `episodes`, of Episode. One that lasts long may have others inside it. */
void episodes_find(const RateSeries *series, LeastRise least, GArray *episodes);

/* Locates the rise in a series that is known to hold one above `usual`. The result may be empty. */
IntervalRange episode_locate(const RateSeries *series, double usual);
