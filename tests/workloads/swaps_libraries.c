/* Loads two libraries in turn at one address, and spins in each. Their frames differ in size, so
 * that the rules of one give wrong frames in the other. Built with -shared and -DWORK=NAME
 * -DFRAME=WORDS, it is such a library.
 * Usage: swaps_libraries FIRST.so SECOND.so */
#include <dlfcn.h>
#include <stddef.h>

#ifdef WORK
/* A wrong rule finds `decoy` where it expects a return address. */
void WORK(void (*decoy)(void))
{
	volatile size_t frame[FRAME];
	for (int i = 0; i < 30000000; i++)
		frame[i % FRAME] = (size_t)decoy + 1;
	frame[0] = frame[1];
}
#else
static volatile int sink;

__attribute__((noinline)) void decoy(void)
{
	sink++;
}

int main(int argc, char **argv)
{
	for (int turn = 0; argc == 3 && turn < 12; turn++) {
		void *library = dlopen(argv[1 + turn % 2], RTLD_NOW);
		void (*work)(void (*)(void)) = dlsym(library, turn % 2 ? "second" : "first");
		work(decoy);
		dlclose(library);
	}
	return argc != 3;
}
#endif
