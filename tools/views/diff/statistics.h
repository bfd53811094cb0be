/* Whether two means differ by more than chance would have them. */
#pragma once

#include <stddef.h>

#define SIGNIFICANCE_LEVEL 0.01

typedef struct {
	double mean;
	double variance; /* unbiased; 0 for fewer than two values */
	size_t count;
} Moments;

Moments moments_of(const double *values, size_t count);

/* The mean without the highest and the lowest fifth, with Tukey and McLaughlin's error. */
typedef struct {
	double mean, error;
	double degrees; /* of freedom: 0 for one value, which has no error */
} TrimmedMean;

/* It reorders and changes `values`, of which there is at least one. */
TrimmedMean trimmed_mean_of(double *values, size_t count);

/* P(|T| >= |t|) for Student's distribution. */
double student_p_value(double t, double degrees);
/* The positive t that has this p-value. */
double student_quantile(double p_value, double degrees);

/*
 * Welch's test, two-sided. A side with one value is taken to vary as the other does. NAN when both
 * have only one.
 */
double welch_p_value(Moments a, Moments b);

/* The chance that a normal error with this variance is as large as `difference`. */
double normal_p_value(double difference, double variance);
