/*
 * Touches known amounts of new memory. With "wait" it says "ready", and waits for a byte of input.
 * Usage: touches CASE...
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SITE static __attribute__((noinline))
#define MIB ((size_t)1 << 20)

static char *map(size_t size, int advice)
{
	char *area = mmap(NULL, size + 2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	area += -(size_t)area % (2 * MIB);
	madvise(area, size, advice);
	return area;
}

static inline __attribute__((always_inline)) void touch(volatile char *area, size_t size)
{
	for (size_t at = 0; at < size; at += 4096)
		area[at] = 1;
}

SITE void keeps(void)
{
	touch(map(64 * MIB, MADV_NOHUGEPAGE), 64 * MIB);
}

/* 128 MiB in all. */
SITE void churns(void)
{
	for (int i = 0; i < 128; i++) {
		char *area = map(MIB, MADV_NOHUGEPAGE);
		touch(area, MIB);
		munmap(area, MIB);
	}
}

SITE void keeps_huge(void)
{
	touch(map(64 * MIB, MADV_HUGEPAGE), 64 * MIB);
}

SITE void *keeps_briefly(void *unused)
{
	touch(map(MIB / 4, MADV_NOHUGEPAGE), MIB / 4);
	return unused;
}

/* 64 MiB in all, as a server does that starts a thread for each request. */
static void keep_in_threads(void)
{
	for (int i = 0; i < 256; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, keeps_briefly, NULL);
		pthread_join(thread, NULL);
	}
}

/* Its faults are many, but none gives it memory of its own. */
SITE void reads_file(const volatile char *file)
{
	for (int i = 0; i < 8000; i++) {
		(void)*file;
		madvise((void *)file, 4096, MADV_DONTNEED);
	}
}

int main(int argc, char **argv)
{
	char *file = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fileno(fopen(argv[0], "r")), 0);
	for (char **word = argv + 1; word < argv + argc; word++) {
		if (strcmp(*word, "keeps") == 0) {
			keeps();
		} else if (strcmp(*word, "churns") == 0) {
			churns();
		} else if (strcmp(*word, "threads") == 0) {
			keep_in_threads();
		} else if (strcmp(*word, "huge") == 0) {
			keeps_huge();
		} else if (strcmp(*word, "file") == 0) {
			reads_file(file);
		} else {
			puts("ready");
			fflush(stdout);
			getchar();
		}
	}
	return 0;
}
