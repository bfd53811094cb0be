/* Known answer: two threads fight over one lock in take_lock, beside 32 that wait for work in
 * wait_for_work until the program ends.
 * Usage: idle_pool [ROUNDS] */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	POOL_SIZE = 32
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int no_work[2];
static int rounds = 100;

__attribute__((noinline)) void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

__attribute__((noinline)) void *contend(void *unused)
{
	pthread_setname_np(pthread_self(), "contender");
	for (int i = 0; i < rounds; i++) {
		take_lock();
		usleep(3000);
		pthread_mutex_unlock(&lock);
		usleep(500);
	}
	return unused;
}

__attribute__((noinline)) void *wait_for_work(void *unused)
{
	pthread_setname_np(pthread_self(), "pool");
	char work;
	while (read(no_work[0], &work, 1) > 0)
		;
	return unused;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		rounds = atoi(argv[1]);
	if (pipe(no_work) != 0)
		return 1;
	pthread_t pool[POOL_SIZE], contenders[2];
	for (int i = 0; i < POOL_SIZE; i++)
		pthread_create(&pool[i], NULL, wait_for_work, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&contenders[i], NULL, contend, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(contenders[i], NULL);
	close(no_work[1]);
	for (int i = 0; i < POOL_SIZE; i++)
		pthread_join(pool[i], NULL);
	return 0;
}
