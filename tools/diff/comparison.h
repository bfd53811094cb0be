/* What changed between two profiles, and whether that is more than noise. */
#pragma once

#include "tools/output/format.h"
#include "tools/profile/keys.h"

#include <popt.h>
#include <stdio.h>

typedef struct {
	Keys keys;
	bool inclusive;
	double threshold; /* hide changes under this percentage of the larger total; < 0: default */
	long limit;	  /* of rows shown; 0 for all; < 0: default */
} DiffOptions;

typedef struct Comparison Comparison;

/* What it needs of both profiles. Noise is judged between runs, or else between time buckets. */
Detail comparison_detail(const DiffOptions *options);

/* Compares the first event of `before` with its namesake. Fails if either side has no samples. */
Comparison *comparison_new(Profile *before, Profile *after, const DiffOptions *options,
			   GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* As text, JSON or CSV. */
void comparison_write(const Comparison *comparison, Format format, FILE *out);

/* A sentence on what grew significantly by `percent` of the baseline's total, or NULL. */
char *comparison_regression(const Comparison *comparison, double percent);
