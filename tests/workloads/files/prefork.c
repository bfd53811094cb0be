/*
 * prefork LINES WORKERS MILLISECONDS: lists that many pieces of generated code in its perf map,
 * prints the map's path, and forks workers. They run the last piece for that long, print a line,
 * and wait for their input to end. With "own" after those, each worker first writes other code over
 * it.
 */
#include "loop.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PIECE = 32
};

static __attribute__((noinline)) void work(char *code, int own, int milliseconds)
{
	run_loop(own ? put_loop(code + 4) : code, milliseconds);
	dprintf(STDOUT_FILENO, "worked\n");
	while (getchar() != EOF)
		continue;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	long lines = strtol(argv[1], NULL, 10), workers = strtol(argv[2], NULL, 10);
	char path[64], *code = mmap(NULL, lines * PIECE, PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	for (long i = 0; i < lines; i++)
		fprintf(map, "%lx %x piece_%ld\n", (unsigned long)code + i * PIECE, PIECE, i + 1);
	fclose(map);
	code = put_loop(code + (lines - 1) * PIECE);
	dprintf(STDOUT_FILENO, "%s\n", path);
	while (workers && fork() != 0)
		if (--workers == 0) {
			while (wait(NULL) > 0)
				continue;
			return 0;
		}
	work(code, argc > 4, (int)strtol(argv[3], NULL, 10));
	return 0;
}
