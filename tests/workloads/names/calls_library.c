/* Calls through the PLT until it has used a third of a second. */
#include "spin.h"

void empty(void);
void library_spin(void);

/* Taking its address as well gives a function a stub in .plt.got. */
static void (*volatile taken)(void);

static __attribute__((noinline)) void caller(void)
{
	SPIN(200) empty();
}

int main(void)
{
	taken = library_spin;
	caller();
	library_spin();
	return 0;
}
