/*
 * crowd threads|mappings COUNT, or crowd workers COUNT LIBRARY...: makes that many idle threads,
 * pieces of anonymous code, or forked workers that have each loaded the libraries by themselves. It
 * prints a line, and then all run `crowd_work` once for each byte of input that they get.
 */
#include "../names/spin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *idle_thread(void *unused)
{
	pause();
	return unused;
}

static __attribute__((noinline)) void crowd_work(void)
{
	SPIN(100);
}

static void add_one(const char *kind)
{
	if (strcmp(kind, "threads") == 0) {
		pthread_attr_t small;
		pthread_attr_init(&small);
		pthread_attr_setstacksize(&small, 256 << 10);
		if (pthread_create(&(pthread_t){ 0 }, &small, idle_thread, NULL) != 0)
			abort();
		return;
	}
	size_t page = getpagesize();
	mprotect(mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), page,
		 PROT_READ | PROT_EXEC);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	long count = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "workers") == 0)
		while (--count && fork() != 0)
			continue;
	else
		while (count--)
			add_one(argv[1]);
	for (int i = 3; i < argc; i++)
		if (!dlopen(argv[i], RTLD_LAZY))
			abort();
	dprintf(STDOUT_FILENO, "ready\n");
	for (char byte; read(STDIN_FILENO, &byte, 1) == 1; dprintf(STDOUT_FILENO, "worked\n"))
		crowd_work();
	return 0;
}
