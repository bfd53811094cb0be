/* A caller's perf_event_attr, which may come from older or newer kernel headers than ours. */
#pragma once

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

enum {
	READ_FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST, since Linux 6.0 */
};

/* A copy with room for every field that either side knows. The caller frees it. */
static inline struct perf_event_attr *attr_copy(const struct perf_event_attr *attr)
{
	size_t given = attr->size ? attr->size : PERF_ATTR_SIZE_VER0;
	size_t size = given > sizeof *attr ? given : sizeof *attr;
	struct perf_event_attr *copy = calloc(1, size);
	if (copy) {
		memcpy(copy, attr, given);
		copy->size = size;
	}
	return copy;
}
