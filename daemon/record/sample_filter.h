/* A BPF program for one counter on whole CPUs, which lets only the wanted tasks be sampled. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct SampleFilter SampleFilter;

typedef struct {
	const GArray *roots;   /* of pid_t: these and all that they start; empty for every task */
	int next_program;      /* to run for the samples that pass; -1 for none */
	uint64_t timer_period; /* in ns, of a timer that excludes nothing; else 0 */
} FilterOptions;

/* NULL where it cannot run: without privilege or BPF, or with more than FILTER_MAX_ROOTS roots. */
SampleFilter *sample_filter_load(const FilterOptions *options);
void sample_filter_free(SampleFilter *filter);

int sample_filter_program_fd(const SampleFilter *filter);
/* Whether every sample that has passed is of a root or its descendants. */
bool sample_filter_is_exact(const SampleFilter *filter);

/* The samples that the kernel dropped in place of running the program, since the last call. */
uint64_t sample_filter_take_skipped(SampleFilter *filter);
