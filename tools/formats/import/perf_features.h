/* The optional sections of a perf.data, each of which tells one thing about the recording. */
#pragma once

#include "tools/formats/import/perf_header.h"

enum {
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_COUNT = 256,
};

/* Ignores features that it has no use for. */
bool perf_feature_parse(PerfHeader *header, uint64_t feature, Cursor section, GError **error);
