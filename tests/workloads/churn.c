/*
 * Runs itself COUNT times, one after another. Each run spins in brief_work for that much CPU time.
 * Usage: churn COUNT MICROSECONDS
 */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void brief_work(long microseconds)
{
	for (clock_t end = clock() + microseconds; clock() < end;)
		for (int i = 0; i < 20000; i++)
			sink += i;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? atol(argv[1]) : -1;
	if (count == 0)
		brief_work(atol(argv[2]));
	for (long i = 0; i < count; i++) {
		pid_t child;
		if (posix_spawn(&child, argv[0], NULL, NULL,
				(char *[]){ argv[0], "0", argv[2], NULL }, NULL))
			return 1;
		waitpid(child, NULL, 0);
	}
	return count < 0;
}
