/* Events written as PMU/TERM,.../, encoded by the formats and aliases in sysfs. */
#pragma once

#include "libevents/parse/pmu.h"

/* `terms` is what stands between the slashes. */
bool pmu_terms_parse(Draft *draft, const Pmu *pmu, const char *terms);

/* An alias written without its PMU, as "tsc" for "msr/tsc/". */
Match pmu_terms_find_alias(Draft *draft, const char *name);

/* The code of "r1a8" or "r0x1a8". */
bool raw_code_parse(const char *text, uint64_t *config);
