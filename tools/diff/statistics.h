/* Whether two means differ by more than chance would have them. */
#pragma once

#include <stddef.h>

/* One side's estimate of a value. */
typedef struct {
	double mean;
	double variance;	  /* between its observations; 0 when there is one */
	size_t count;		  /* of observations */
	double sampling_variance; /* of the mean, from counting samples alone */
} Estimate;

/* The unbiased variance; 0 for fewer than two values. */
double variance_of(const double *values, size_t count);

/* P(|T| >= |t|) for Student's distribution. */
double student_p_value(double t, double degrees);

/*
 * Welch's test, two-sided. A side with one observation is taken to vary as the other does. NAN when
 * both have only one.
 */
double welch_p_value(Estimate a, Estimate b);

/* The same question if nothing varied but where the samples happened to fall. */
double sampling_p_value(Estimate a, Estimate b);
