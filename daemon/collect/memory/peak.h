/* The moment at which the most was held, and what each allocation held then. */
#pragma once

#include "daemon/collect/memory/kept_sample.h"

typedef struct {
	uint64_t held, most, time;
	uint64_t number; /* it rises with each new peak */
	GArray *removed; /* the allocations that were held at the peak and have been removed */
} Peak;

Peak peak_make(void);
void peak_clear(Peak *peak);

/* Gives a number for the allocation, to pass to peak_remove(). */
uint64_t peak_add(Peak *peak, uint64_t weight, uint64_t time);
void peak_remove(Peak *peak, uint64_t number, KeptSample *allocation, KeptRow row);
/* Writes a row for each allocation that was held at the peak. Remove them all first. */
void peak_write(const Peak *peak, uint32_t counter);
