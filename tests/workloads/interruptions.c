/* Reads the clock in a loop, and prints the median length of its interruptions in ns. Sampled
 * often enough, nearly all of them are samples.
 * Usage: interruptions SECONDS */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	SHORTEST = 500,
	MOST = 1 << 16
};

static int64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int compare(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	static int64_t gaps[MOST];
	size_t count = 0;
	int64_t before = now(), end = before + (argc > 1 ? atof(argv[1]) : 1) * 1e9;
	for (int64_t after; (after = now()) < end && count < MOST; before = after)
		if (after - before > SHORTEST)
			gaps[count++] = after - before;
	qsort(gaps, count, sizeof gaps[0], compare);
	printf("%lld\n", (long long)gaps[count / 2]);
	return 0;
}
