/*
 * A steady server with incidents on demand. SIGUSR1 burns 3 s of CPU in rebuild_index(). SIGUSR2 has
 * compact_cache() hold, for 4 s, the lock that lookup() needs. -DDISCOUNT_MS=N makes another build.
 */
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#ifndef DISCOUNT_MS
#define DISCOUNT_MS 1
#endif

#define STEP __attribute__((noinline)) static

static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER;

static inline __attribute__((always_inline)) double cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define BURN(ms)                                            \
	for (double end = cpu_ms() + (ms); cpu_ms() < end;) \
		for (volatile int i = 0; i < 50000; i++)

STEP void apply_discounts(void)
{
	BURN(DISCOUNT_MS);
}

STEP void lookup(void)
{
	pthread_mutex_lock(&cache);
	pthread_mutex_unlock(&cache);
}

STEP void rebuild_index(void)
{
	BURN(3000);
}

STEP void compact_cache(void)
{
	pthread_mutex_lock(&cache);
	sleep(4);
	pthread_mutex_unlock(&cache);
}

static void *serve(void *unused)
{
	for (;; usleep(50000)) {
		lookup();
		apply_discounts();
	}
	return unused;
}

int main(void)
{
	sigset_t orders;
	sigemptyset(&orders);
	sigaddset(&orders, SIGUSR1);
	sigaddset(&orders, SIGUSR2);
	pthread_sigmask(SIG_BLOCK, &orders, NULL);
	pthread_t worker;
	for (int i = 0; i < 3; i++)
		pthread_create(&worker, NULL, serve, NULL);
	for (int order; sigwait(&orders, &order) == 0;)
		(order == SIGUSR1 ? rebuild_index : compact_cache)();
}
