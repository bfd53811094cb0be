/* Functions in the shapes that symbol tables make hard to name. It spins for a fifth of a second.
 */
#include "spin.h"

#include <stdlib.h>

int exported(int x);
int __private_alias(int x) __attribute__((alias("exported")));
void labelled(void);

static volatile int sink;

__attribute__((noinline)) int exported(int x)
{
	return x * 3 + sink;
}

static inline __attribute__((always_inline)) void inner(void)
{
	SPIN(100) sink++; /* line of inner */
}

static __attribute__((noinline)) void spin(void)
{
	inner(); /* line of spin */
	sink = 1;
}

/* Two labels without sizes: one has code of its own, and the next function follows the other. */
__asm__(".pushsection .text\n"
	".globl labelled, empty_label\n"
	".type labelled, %function\n"
	".type empty_label, %function\n"
	".p2align 4\n"
	"labelled: nop; nop; ret\n"
	".p2align 4\n"
	"empty_label:\n"
	".popsection");

static __attribute__((noinline)) void spin_again(void)
{
	SPIN(100) sink--;
}

static __attribute__((noinline, cold)) void complain(void)
{
	sink = 7;
}

static __attribute__((noinline)) int scaled(int x, int factor)
{
	if (x == 12345) {
		complain(); /* line of the cold part */
		abort();
	}
	return x * factor + sink;
}

int main(int argc, char **argv)
{
	(void)argv;
	spin(); /* line of main */
	spin_again();
	labelled();
	return exported(argc) + scaled(argc, 7) == 0;
}
