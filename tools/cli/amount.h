/* Numbers as people read them, returned by value: printf("%s", amount_count(n).text). */
#pragma once

#include <stdint.h>

typedef struct {
	char text[40];
} Amount;

/* 1,234,567 */
Amount amount_count(uint64_t count);

/* Three figures: 850 us, 12.5 ms, 1.20 s, 312 s, 45.0 min, 16.2 h. */
Amount amount_time(double nanoseconds);

/* Three figures, in powers of 1,000: 512 B, 4.10 kB, 268 MB. */
Amount amount_bytes(double bytes);

/* A time if `unit` is "ns", a size if it is "bytes", else a count. */
Amount amount_of(double value, const char *unit);

/* `part` as a percentage of `whole`, or 0 when `whole` is 0. */
double percent_of(double part, double whole);
