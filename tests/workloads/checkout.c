/*
 * A steady server with incidents on demand. SIGUSR1 burns 3 s of CPU in rebuild_index(). SIGUSR2
 * has compact_cache() hold, for 4 s, the lock that lookup() needs. SIGHUP has remember_cart() leak
 * 100 MB, and SIGALRM has render_page() touch as much and give it back. -DDISCOUNT_MS=N makes
 * another build.
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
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

#define MEGABYTE (1 << 20)
#define NEW_MEGABYTE \
	mmap(NULL, MEGABYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)

STEP void remember_cart(void)
{
	for (int i = 0; i < 100; i++, usleep(20000)) {
		volatile char *cart = NEW_MEGABYTE;
		for (int at = 0; at < MEGABYTE; at += 4096)
			cart[at] = 1;
	}
}

STEP void render_page(void)
{
	for (int i = 0; i < 100; i++, usleep(20000))
		munmap(memset(NEW_MEGABYTE, 1, MEGABYTE), MEGABYTE);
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
	static void (*const incidents[])(void) = { [SIGUSR1] = rebuild_index,
						   [SIGUSR2] = compact_cache,
						   [SIGHUP] = remember_cart,
						   [SIGALRM] = render_page };
	sigset_t orders;
	sigemptyset(&orders);
	sigaddset(&orders, SIGUSR1);
	sigaddset(&orders, SIGUSR2);
	sigaddset(&orders, SIGHUP);
	sigaddset(&orders, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &orders, NULL);
	pthread_t worker;
	for (int i = 0; i < 3; i++)
		pthread_create(&worker, NULL, serve, NULL);
	for (int order; sigwait(&orders, &order) == 0;)
		incidents[order]();
}
