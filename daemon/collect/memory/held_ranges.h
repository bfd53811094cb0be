/* The sampled blocks and mappings that one process holds, by address. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	uint64_t start, end;
	uint64_t weight;
	bool counts; /* of the parts of one mapping, just one counts as a sample */
	void *owner;
} HeldRange;

typedef enum {
	RANGE_GONE,
	RANGE_SHRUNK,
	RANGE_SPLIT,
} RangeChange;

/* `part` has the weight that was taken out. After RANGE_SPLIT, its owner has one more range. */
typedef void RangeTaken(void *context, const HeldRange *part, RangeChange change);

typedef GTree HeldRanges;

HeldRanges *held_ranges_new(void);
/* The range must not overlap any that is there. */
void held_ranges_add(HeldRanges *ranges, const HeldRange *range);
/* Calls `taken` for each part that it removes. A range's weight is spread evenly over its bytes. */
void held_ranges_remove(HeldRanges *ranges, uint64_t start, uint64_t end, RangeTaken *taken,
			void *context);
