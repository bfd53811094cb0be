/*
 * Does a fixed amount of work, so that an emulator on a busy host gives no fewer samples.
 * Known answer: each sample in WORK, whose name the build may choose, has the stack
 *     main; sort_pair; <libc's qsort frames>; compare; WORK
 *
 * Usage: steady [GO-FILE]    With a file, it says "ready", and starts once that file exists.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif

static volatile unsigned long sink;

static __attribute__((noinline)) void WORK(void)
{
	for (int i = 0; i < 60000000; i++)
		sink = sink * 3 + 1;
}

static int compare(const void *a, const void *b)
{
	WORK();
	return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) void sort_pair(void)
{
	int pair[] = { 2, 1 };
	qsort(pair, 2, sizeof pair[0], compare);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		puts("ready");
		fflush(stdout);
		while (access(argv[1], F_OK) != 0)
			usleep(200000);
	}
	sort_pair();
	return 0;
}
