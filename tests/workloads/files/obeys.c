/*
 * Does what each line of its input says, and then prints "done":
 *   open PATH   loads a library      call NAME   runs its function     close   unloads it
 *   spin        runs `own_work`      remap N     changes the protection of a page N times
 *   generate    puts other code where the closed library's function was, and runs that
 * Built with -shared and -DWORK=NAME, it is such a library.
 */
#include "../names/spin.h"

#ifdef WORK
void WORK(void);

void WORK(void)
{
	SPIN(100);
}
#else
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loop.h"

static __attribute__((noinline)) void own_work(void)
{
	SPIN(100);
}

static void remap(int count)
{
	size_t size = getpagesize();
	char *page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	while (count--) {
		mprotect(page, size, PROT_READ | PROT_EXEC);
		mprotect(page, size, PROT_READ | PROT_WRITE);
	}
}

static void generate(char *address)
{
	size_t size = getpagesize();
	if (mmap(address - (uintptr_t)address % size, 2 * size, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		abort();
	run_loop(put_loop(address), 100);
}

int main(void)
{
	void *library = NULL, *function = NULL;
	for (char line[4096]; fgets(line, sizeof line, stdin); dprintf(STDOUT_FILENO, "done\n")) {
		const char *verb = strtok(line, " \n"), *word = strtok(NULL, "\n");
		if (strcmp(verb, "open") == 0 && !(library = dlopen(word, RTLD_NOW)))
			abort();
		if (strcmp(verb, "call") == 0)
			((void (*)(void))(function = dlsym(library, word)))();
		if (strcmp(verb, "close") == 0 && library)
			dlclose(library);
		if (strcmp(verb, "spin") == 0)
			own_work();
		if (strcmp(verb, "remap") == 0)
			remap((int)strtol(word, NULL, 10));
		if (strcmp(verb, "generate") == 0)
			generate(function);
	}
	return 0;
}
#endif
