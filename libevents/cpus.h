/* A set of CPU numbers. It is a plain value, and all zeros is the empty set. */
#pragma once

#include "libevents/error.h"

enum {
	TALLY_MAX_CPUS = 8192 /* the most that Linux can be configured for */
};

typedef struct {
	uint64_t bits[TALLY_MAX_CPUS / 64];
} TallyCpus;

/* Reads a list such as "0-3,8". White space is ignored, and an empty list is the empty set. */
TALLY_API bool tally_cpus_parse(const char *list, TallyCpus *cpus, TallyError *error);
TALLY_API bool tally_cpus_online(TallyCpus *cpus, TallyError *error);

TALLY_API void tally_cpus_add(TallyCpus *cpus, int cpu);
TALLY_API bool tally_cpus_has(const TallyCpus *cpus, int cpu);
TALLY_API size_t tally_cpus_count(const TallyCpus *cpus);
/* The lowest CPU above `after`, or -1 if there is none. Start from -1. */
TALLY_API int tally_cpus_next(const TallyCpus *cpus, int after);
/* The set as a list that tally_cpus_parse() reads. The caller frees it. NULL if out of memory. */
TALLY_API char *tally_cpus_format(const TallyCpus *cpus);
