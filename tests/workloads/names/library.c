/* A library with an empty function, a busy one, and one that is exported in two versions. */
#include "spin.h"

void empty(void);
void library_spin(void);
int current(int x);

void empty(void)
{
}

void library_spin(void)
{
	SPIN(150) continue;
}

int current(int x)
{
	return x + 1;
}

#ifdef VERSIONS
int old(int x) __attribute__((alias("current")));
__asm__(".symver old, old@V1, remove");
#endif
