/* Calls empty() through the PLT 100 times, and then spins in the library. */
void empty(void);
void library_spin(void);

/* Taking its address as well gives a function a stub in .plt.got. */
static void (*volatile taken)(void);

static __attribute__((noinline)) void caller(void)
{
	for (volatile int i = 0; i < 100; i++)
		empty();
}

int main(void)
{
	taken = library_spin;
	caller();
	library_spin();
	return 0;
}
