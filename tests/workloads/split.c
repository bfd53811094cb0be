/* Known answer: sixty, thirty and ten take 60%, 30% and 10% of the CPU time.
 * Usage: split [CPU-SECONDS] */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static volatile uint64_t sink;

/* Each function has its own multiplier, so that no linker folds them into one. */
#define SPINNER(name, multiplier)                              \
	__attribute__((noinline)) void name(uint64_t rounds)   \
	{                                                      \
		uint64_t x = sink;                             \
		while (rounds--)                               \
			x = (x * (multiplier) + 1) ^ (x >> 7); \
		sink = x;                                      \
	}

SPINNER(sixty, 6364136223846793005u)
SPINNER(thirty, 2862933555777941757u)
SPINNER(ten, 3202034522624059733u)

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? atof(argv[1]) : 2;

	/* The unit varies, so that no sampling period can fall into step with the loop. */
	while ((double)clock() / CLOCKS_PER_SEC < seconds) {
		uint64_t unit = 200000 + (uint64_t)rand() % 200000;
		sixty(6 * unit);
		thirty(3 * unit);
		ten(unit);
	}
	return 0;
}
