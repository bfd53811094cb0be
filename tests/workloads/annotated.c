/* Known answer: of the time in work, 75% is in the inlined mix and 25% on the line marked HOT.
 * Usage: annotated [CPU-SECONDS] */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static volatile uint64_t sink;

/* Each loop stands on one line, so that its samples do. */
/* clang-format off */
static inline __attribute__((always_inline)) uint64_t mix(uint64_t x, uint64_t rounds)
{
	while (rounds--) x = (x * 6364136223846793005u + 1) ^ (x >> 7); /* INLINED */
	return x;
}

__attribute__((noinline)) void keep(uint64_t x)
{
	sink = x;
}

__attribute__((noinline)) void work(void)
{
	uint64_t rounds = 200000 + (uint64_t)rand() % 200000;
	uint64_t x = mix(sink, 3 * rounds); /* CALL */
	keep(x);
	while (rounds--) x = (x * 2862933555777941757u + 1) ^ (x >> 7); /* HOT */
	keep(x);
}
/* clang-format on */

int main(int argc, char **argv)
{
	while ((double)clock() / CLOCKS_PER_SEC < (argc > 1 ? atof(argv[1]) : 1))
		work();
	return 0;
}
