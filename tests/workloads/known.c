/*
 * Known answers for counters. Usage: known WHAT N [THREADS]
 *     pages N    touches N fresh pages
 *     writes N   writes `watched` N times
 *     calls N    calls called() N times
 *     getppid N  makes that system call N times
 *     loop N     runs a loop of two instructions N times
 * With THREADS it prints their ids, waits for a line on stdin, and thread i does i x N.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

volatile long watched = 1;

__attribute__((noinline)) void called(void)
{
	__asm__ volatile("");
}

__attribute__((noinline)) void touch_pages(long count)
{
	long page = getpagesize();
	volatile char *memory = mmap(NULL, (count + 1) * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANON, -1, 0);
	madvise((void *)memory, (count + 1) * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		memory[i * page] = 1;
}

__attribute__((noinline)) void loop(long count)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, 1; b.gt 1b" : "+r"(count) : : "cc");
#else
	__asm__ volatile("1: dec %0; jg 1b" : "+r"(count) : : "cc");
#endif
}

__attribute__((noinline)) void work(const char *what, long count)
{
	if (strcmp(what, "pages") == 0)
		touch_pages(count);
	if (strcmp(what, "loop") == 0)
		loop(count);
	for (long i = strcmp(what, "writes") == 0 ? count : 0; i > 0; i--)
		watched = i;
	for (long i = strcmp(what, "calls") == 0 ? count : 0; i > 0; i--)
		called();
	for (long i = strcmp(what, "getppid") == 0 ? count : 0; i > 0; i--)
		getppid();
}

typedef struct {
	const char *what;
	long count;
	pthread_barrier_t *barrier;
	pthread_t thread;
	pid_t id;
} Worker;

static void *run_worker(void *argument)
{
	Worker *worker = argument;
	worker->id = gettid();
	pthread_barrier_wait(worker->barrier);
	pthread_barrier_wait(worker->barrier);
	work(worker->what, worker->count);
	return NULL;
}

static void work_in_threads(const char *what, long count, int threads)
{
	pthread_barrier_t barrier;
	pthread_barrier_init(&barrier, NULL, threads + 1);
	Worker workers[threads];
	for (int i = 0; i < threads; i++) {
		workers[i] =
			(Worker){ .what = what, .count = (i + 1) * count, .barrier = &barrier };
		pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]);
	}
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < threads; i++)
		printf("%d%c", workers[i].id, i + 1 < threads ? ' ' : '\n');
	fflush(stdout);
	getchar();
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < threads; i++)
		pthread_join(workers[i].thread, NULL);
}

int main(int argc, char **argv)
{
	if (argc > 3)
		work_in_threads(argv[1], atol(argv[2]), atoi(argv[3]));
	else if (argc > 2)
		work(argv[1], atol(argv[2]));
	return argc > 2 ? 0 : 2;
}
