/* The inside of a ring, for the parts of the library that build on one. */
#pragma once

#include "libevents/ring.h"

struct TallyRing {
	int fd;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	/* Positions in the endless stream: released <= tail <= head. */
	uint64_t head, tail, released;
	const struct perf_event_header *peeked;
	uint8_t *joined;		      /* holds a record that wraps around the end */
	const struct perf_event_attr *layout; /* of its samples */
};
