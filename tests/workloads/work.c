/* work ROUNDS [EXTRA]: a fixed amount of work in three functions, and EXTRA rounds in a fourth. */
#include <stdint.h>
#include <stdlib.h>

#define WORKER(name, factor)                                           \
	__attribute__((noinline)) static uint64_t name(uint64_t state) \
	{                                                              \
		for (int i = 0; i < 100000; i++)                       \
			state = (state ^ state >> 29) * (factor) + 1;  \
		return state;                                          \
	}

WORKER(parse, 6364136223846793005U)
WORKER(check, 2862933555777941757U)
WORKER(store, 3202034522624059733U)
WORKER(audit, 3935559000370003845U)

int main(int argc, char **argv)
{
	uint64_t state = (uint64_t)argc;
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
		state = store(check(parse(state)));
	for (long round = argc > 2 ? strtol(argv[2], NULL, 10) : 0; round > 0; round--)
		state = audit(state);
	return state == 0;
}
