/*
 * Processes and threads that start and end in awkward ways. Each mode spins in SPIN, whose name the
 * build may choose.
 *
 * Usage: lives MODE MILLISECONDS [ARGUMENT...]
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef SPIN
#define SPIN spin
#endif

static volatile unsigned long sink;
static double milliseconds;

static double thread_milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

void SPIN(double length);
__attribute__((noinline)) void SPIN(double length)
{
	for (double end = thread_milliseconds() + length; thread_milliseconds() < end;)
		for (int i = 0; i < 100000; i++)
			sink = sink * 3 + 1;
}

/* Says that it is ready, and waits for a line or the end of its input. */
static void await_go(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static void *worker(void *wait)
{
	pthread_setname_np(pthread_self(), "worker");
	if (wait)
		await_go();
	SPIN(milliseconds);
	return NULL;
}

static void *idler(void *unused)
{
	pause();
	return unused;
}

static void move_to_another_cpu(void)
{
	cpu_set_t cpus;
	sched_getaffinity(0, sizeof cpus, &cpus);
	CPU_CLR(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
}

static void spin_in_libraries(char **paths)
{
	for (; *paths; paths += 2) {
		void *library = dlopen(paths[0], RTLD_NOW);
		void (*function)(double) = (void (*)(double))dlsym(library, paths[1]);
		printf("%p\n", (void *)function);
		function(milliseconds);
		dlclose(library);
	}
}

static void run_many(int times, char **command)
{
	while (times--) {
		if (fork() == 0)
			_exit(execv(command[0], command));
		wait(NULL);
	}
}

static void start_idlers(int count)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (pthread_t thread; count--;)
		pthread_create(&thread, &small, idler, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argv[1];
	milliseconds = atof(argv[2]);
	if (strcmp(mode, "orphan") == 0) {
		if (fork())
			return 0;
		move_to_another_cpu();
	} else if (strcmp(mode, "await") == 0) {
		start_idlers(argc > 3 ? atoi(argv[3]) : 0);
		await_go();
	} else if (strcmp(mode, "main-exits") == 0 || strcmp(mode, "main-exited") == 0) {
		pthread_t thread;
		if (strcmp(mode, "main-exits") == 0)
			await_go();
		pthread_create(&thread, NULL, worker, strcmp(mode, "main-exited") ? NULL : argv);
		pthread_exit(NULL);
	} else if (strcmp(mode, "libraries") == 0) {
		spin_in_libraries(argv + 3);
		return 0;
	} else if (strcmp(mode, "many") == 0) {
		run_many(atoi(argv[3]), argv + 4);
		return 0;
	}
	SPIN(milliseconds);
	if (strcmp(mode, "exec") == 0)
		execv(argv[3], argv + 3);
	return 0;
}
