/* Times as the collector has them: ns of CLOCK_MONOTONIC, which its counters use too. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* The monotonic time at which another clock showed `time`. 0 if before boot or in the future. */
static inline uint64_t clock_monotonic_of(clockid_t clock, uint64_t time)
{
	uint64_t age = clock_read(clock) - time;
	uint64_t now = clock_now();
	return age < now ? now - age : 0;
}
