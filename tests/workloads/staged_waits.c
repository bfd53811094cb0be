/*
 * Waits whose answer is known. Each mode prints lines of a name and numbers; times are in seconds.
 *
 * Usage: staged_waits lock MS       three threads wait in lookup, while janitor holds the lock
 *        staged_waits starve MS     two spinners and a napper share one CPU
 *        staged_waits throttle MS   the same, under a limit on the cgroup that is the directory
 *        staged_waits naps COUNT    naps of two lengths in turn
 *        staged_waits fsync COUNT   in the working directory
 *        staged_waits pipe COUNT    round trips, and then one long nap
 *        staged_waits crowd COUNT   a thread that polls and seldom stalls, among many that tick
 *        staged_waits blips COUNT   the same, but it stalls briefly after every poll
 *        staged_waits young COUNT   among many that tick, a new thread that sets up and then works
 *        staged_waits parked COUNT  threads, until the input ends
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, noclone))

static pthread_rwlock_t cache = PTHREAD_RWLOCK_INITIALIZER;
static int amount, ping[2], pong[2];
static pthread_barrier_t all_compete;
static volatile bool is_over;

static double seconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static double now(void)
{
	return seconds(CLOCK_REALTIME);
}

static pthread_t start(void *(*function)(void *), const char *name)
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	if (pthread_create(&thread, &small, function, (void *)name) != 0)
		exit(1);
	return thread;
}

/* Prints when it began and ceased to wait. */
static NOINLINE void *lookup(void *name)
{
	pthread_setname_np(pthread_self(), name);
	double began = now();
	pthread_rwlock_rdlock(&cache);
	printf("%s %f %f\n", (char *)name, began, now());
	pthread_rwlock_unlock(&cache);
	return NULL;
}

static NOINLINE void *compact_cache(void *name)
{
	pthread_setname_np(pthread_self(), name);
	pthread_rwlock_wrlock(&cache);
	pthread_t readers[] = { start(lookup, "reader0"), start(lookup, "reader1"),
				start(lookup, "reader2") };
	usleep(amount * 1000);
	pthread_rwlock_unlock(&cache);
	for (int i = 0; i < 3; i++)
		pthread_join(readers[i], NULL);
	return NULL;
}

typedef struct {
	double time, ran, delayed;
} Accounts;

/* It tries again if the thread waited between the clock and the file. */
static Accounts read_accounts(void)
{
	Accounts accounts;
	do {
		FILE *file = fopen("/proc/thread-self/schedstat", "r");
		sched_yield(); /* brings its CPU time up to date */
		accounts.time = now();
		if (!file || fscanf(file, "%lf %lf", &accounts.ran, &accounts.delayed) != 2)
			exit(1);
		fclose(file);
	} while (now() - accounts.time > 0.001);
	return (Accounts){ accounts.time, accounts.ran / 1e9, accounts.delayed / 1e9 };
}

/* Prints the kernel's CPU time and run-queue delay, and the thread's lifetime and id. */
static NOINLINE void *compete(void *name)
{
	Accounts first = read_accounts();
	pthread_setname_np(pthread_self(), name);
	pthread_barrier_wait(&all_compete);
	while (!is_over) {
		for (double until = now() + 0.0005; now() < until;)
			;
		if (strcmp(name, "napper") == 0)
			usleep(1000);
	}
	Accounts last = read_accounts();
	printf("%s %f %f %f %d\n", (char *)name, last.ran, last.delayed,
	       last.time - first.time + first.ran + first.delayed, gettid());
	return NULL;
}

static void stay_on_one_cpu(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
}

/* The rest of the machine then gets little of its CPU. It takes privilege. */
static void take_precedence(void)
{
	setsid();
	int group = open("/proc/self/autogroup", O_WRONLY);
	if (group >= 0)
		dprintf(group, "-20");
	setpriority(PRIO_PROCESS, 0, -20);
}

static void limit_cpu(const char *limit)
{
	FILE *file = fopen("cpu.max", "w");
	if (!file || fputs(limit, file) < 0 || fclose(file) != 0)
		exit(1);
}

/*
 * Under SCHED_BATCH, a thread that wakes must wait for its turn. The limit, if any, holds only
 * while all three compete, so that none is throttled before or after it reads its accounts.
 */
static void starve(const char *limit)
{
	stay_on_one_cpu();
	take_precedence();
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	pthread_barrier_init(&all_compete, NULL, 4);
	pthread_t threads[] = { start(compete, "napper"), start(compete, "hog0"),
				start(compete, "hog1") };
	pthread_barrier_wait(&all_compete);
	if (limit)
		limit_cpu(limit);
	usleep(amount * 1000);
	if (limit)
		limit_cpu("max");
	is_over = true;
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static NOINLINE double brief_nap(void)
{
	double began = now();
	usleep(50);
	return now() - began;
}

static NOINLINE double longer_nap(void)
{
	double began = now();
	usleep(500);
	return now() - began;
}

static void nap_in_turn(void)
{
	double brief = 0, longer = 0;
	for (int i = 0; i < amount; i++) {
		brief += brief_nap();
		longer += longer_nap();
	}
	printf("brief_nap %f\nlonger_nap %f\n", brief, longer);
}

/* Prints the time that it took, less the CPU time. */
static NOINLINE void write_journal(void)
{
	static char block[64 << 10];
	int file = open(".", O_TMPFILE | O_WRONLY, 0600);
	double began = now() - seconds(CLOCK_THREAD_CPUTIME_ID);
	for (int i = 0; i < amount; i++)
		if (write(file, block, sizeof block) < 0 || fsync(file) != 0)
			exit(1);
	printf("write_journal %f\n", now() - seconds(CLOCK_THREAD_CPUTIME_ID) - began);
}

static NOINLINE void *echo(void *result)
{
	for (char byte; read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1;)
		;
	return result;
}

static NOINLINE void lone_nap(void)
{
	double began = now();
	usleep(150000);
	printf("lone_nap %f\n", now() - began);
}

static NOINLINE void round_trips(void)
{
	stay_on_one_cpu();
	if (pipe(ping) != 0 || pipe(pong) != 0)
		exit(1);
	start(echo, NULL);
	double began = now();
	char byte = 0;
	for (int i = 0; i < amount; i++)
		if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
			exit(1);
	printf("round_trip %.10f\n", (now() - began) / amount);
	lone_nap();
}

static NOINLINE void *stay_parked(void *result)
{
	pause();
	return result;
}

static void park(void)
{
	for (int i = 0; i < amount; i++)
		start(stay_parked, NULL);
	puts("ready");
	fflush(stdout);
	getchar();
}

static void *tick(void *name)
{
	pthread_setname_np(pthread_self(), name);
	while (usleep(500 * 1000) == 0)
		continue;
	return NULL;
}

static void poll_for(int milliseconds)
{
	for (int i = 0; i < milliseconds / 5; i++)
		usleep(5000);
}

static void gather_crowd(void)
{
	for (int i = 0; i < amount; i++)
		start(tick, "ticker");
}

static NOINLINE void stall(void)
{
	volatile char deeper[256] = { 0 };
	double began = now();
	usleep(100 * 1000 + deeper[0]);
	printf("%f %f\n", began, now() - began);
}

static void stall_in_crowd(void)
{
	gather_crowd();
	poll_for(3000);
	for (int i = 0; i < 10; i++) {
		stall();
		poll_for(50);
	}
}

static NOINLINE double blip(void)
{
	volatile char deeper[256] = { 0 };
	double began = now();
	usleep(500 + deeper[0]);
	return now() - began;
}

static void blip_in_crowd(void)
{
	gather_crowd();
	poll_for(3000);
	double total = 0;
	for (int i = 0; i < 400; i++) {
		total += blip();
		poll_for(5);
	}
	printf("blips %f\n", total);
}

/* These two wait at one stack pointer, as all of a script's functions do. */
static NOINLINE void set_up(void)
{
	for (double end = now() + 0.03; now() < end;)
		usleep(200);
}

static NOINLINE void work(void)
{
	for (double end = now() + 1.5; now() < end;)
		usleep(300);
}

static void *live_young(void *name)
{
	pthread_setname_np(pthread_self(), name);
	set_up();
	work();
	return NULL;
}

static void young_in_crowd(void)
{
	gather_crowd();
	poll_for(3000);
	pthread_join(start(live_young, "young"), NULL);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	amount = atoi(argv[2]);
	if (strcmp(argv[1], "lock") == 0)
		pthread_join(start(compact_cache, "janitor"), NULL);
	else if (strcmp(argv[1], "starve") == 0)
		starve(NULL);
	else if (strcmp(argv[1], "throttle") == 0)
		starve("20000 100000");
	else if (strcmp(argv[1], "naps") == 0)
		nap_in_turn();
	else if (strcmp(argv[1], "fsync") == 0)
		write_journal();
	else if (strcmp(argv[1], "pipe") == 0)
		round_trips();
	else if (strcmp(argv[1], "crowd") == 0)
		stall_in_crowd();
	else if (strcmp(argv[1], "blips") == 0)
		blip_in_crowd();
	else if (strcmp(argv[1], "young") == 0)
		young_in_crowd();
	else
		park();
	return 0;
}
