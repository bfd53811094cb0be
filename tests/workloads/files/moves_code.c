/*
 * Replaces the pages of `moved_work` with an anonymous copy, as a program does to put its code on
 * huge pages. It then prints a line, and runs that function for the milliseconds given.
 */
#include "../names/spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SIZE 65536

static __attribute__((noinline, aligned(SIZE))) void moved_work(long time)
{
	SPIN(time);
}

/* Built with -fno-toplevel-reorder, so that nothing else lies on the pages of `moved_work`. */
static __attribute__((used, aligned(SIZE))) void start_next_pages(void)
{
}

int main(int argc, char **argv)
{
	static char saved[SIZE];
	char *pages = (char *)moved_work;
	memcpy(saved, pages, SIZE);
	if (argc != 2 || mmap(pages, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != pages)
		return 1;
	memcpy(pages, saved, SIZE);
	__builtin___clear_cache(pages, pages + SIZE);
	mprotect(pages, SIZE, PROT_READ | PROT_EXEC);
	puts("moved");
	fflush(stdout);
	moved_work(strtol(argv[1], NULL, 10));
	return 0;
}
