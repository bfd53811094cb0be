/*
 * Threads that block in known ways. `sleeps` prints the seconds that it saw, and `ping-pong` the id
 * of its second thread.
 *
 * Usage: waiting sleeps|contend|hang|ping-pong|reasons
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, noclone))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int ping[2], pong[2];
static volatile int sink;

static double seconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static NOINLINE double sleep_thirty(void)
{
	double start = seconds(CLOCK_MONOTONIC);
	usleep(30000);
	return seconds(CLOCK_MONOTONIC) - start;
}

static NOINLINE double sleep_ten(void)
{
	double start = seconds(CLOCK_MONOTONIC);
	usleep(10000);
	return seconds(CLOCK_MONOTONIC) - start;
}

static NOINLINE void *pool_thread(void *unused)
{
	pthread_setname_np(pthread_self(), "pool");
	pthread_mutex_lock(&pool_lock);
	pthread_cond_wait(&never, &pool_lock);
	return unused;
}

static NOINLINE void take_hot_lock(void)
{
	pthread_mutex_lock(&lock);
	sink++;
}

static NOINLINE void *contender(void *unused)
{
	pthread_setname_np(pthread_self(), "contender");
	for (int i = 0; i < 25; i++) {
		take_hot_lock();
		usleep(4000);
		pthread_mutex_unlock(&lock);
		usleep(100);
	}
	return unused;
}

static NOINLINE void read_pipe(int fd)
{
	char byte;
	sink += (int)read(fd, &byte, 1);
}

static NOINLINE void *reader(void *unused)
{
	pthread_setname_np(pthread_self(), "reader");
	read_pipe(ping[0]);
	return unused;
}

enum {
	ROUND_TRIPS = 30000
};

static NOINLINE void *partner(void *unused)
{
	pthread_setname_np(pthread_self(), "partner");
	for (int i = 0; i < ROUND_TRIPS; i++) {
		read_pipe(ping[0]);
		sink += (int)write(pong[1], "", 1);
	}
	printf("%d\n", gettid());
	return unused;
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;
	pthread_create(&thread, NULL, function, NULL);
	return thread;
}

static void sleeps(void)
{
	double thirty = 0, ten = 0;
	for (int i = 0; i < 15; i++) {
		thirty += sleep_thirty();
		ten += sleep_ten();
	}
	printf("%f %f\n", thirty, ten);
}

static void contend(void)
{
	for (int i = 0; i < 32; i++)
		start(pool_thread);
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		threads[i] = start(contender);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void hang(void)
{
	start(pool_thread);
	start(reader);
	take_hot_lock();
	puts("ready");
	fflush(stdout);
	take_hot_lock();
}

static void ping_pong(void)
{
	pthread_t thread = start(partner);
	for (int i = 0; i < ROUND_TRIPS; i++) {
		sink += (int)write(ping[1], "", 1);
		read_pipe(pong[0]);
	}
	pthread_join(thread, NULL);
}

static NOINLINE void sync_file(void)
{
	int fd = open("synced", O_WRONLY | O_CREAT, 0600);
	for (int i = 0; i < 5; i++)
		sink += (int)write(fd, "x", 1) + fsync(fd);
}

static void reasons(void)
{
	sync_file();
	if (fork() == 0) {
		sleep_thirty();
		sink += (int)write(ping[1], "", 1);
		sleep_thirty();
		_exit(0);
	}
	read_pipe(ping[0]);
	wait(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "sleeps", sleeps },
		      { "contend", contend },
		      { "hang", hang },
		      { "ping-pong", ping_pong },
		      { "reasons", reasons } };
	if (argc < 2 || pipe(ping) < 0 || pipe(pong) < 0)
		return 1;
	for (size_t i = 0; i < sizeof modes / sizeof modes[0]; i++)
		if (strcmp(argv[1], modes[i].name) == 0)
			modes[i].run();
	return 0;
}
