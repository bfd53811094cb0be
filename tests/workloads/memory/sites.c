/*
 * Allocates known bytes at known sites, and touches none of them. Each function's name says how.
 * Usage: sites CASE...
 */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE static __attribute__((noinline))
#define MB ((size_t)1000 * 1000)
#define MIB ((size_t)1 << 20)

static void *volatile sink;

static void *map(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Each allocates `size` and frees it. */
#define CHURN(name, expression)      \
	SITE void name(size_t size)  \
	{                            \
		sink = (expression); \
		free(sink);          \
	}
CHURN(by_malloc, malloc(size))
CHURN(by_calloc, calloc(size / 10, 10))
CHURN(by_realloc, realloc(sink = malloc(1), size))
CHURN(by_aligned_alloc, aligned_alloc(8, size))
CHURN(by_posix_memalign, posix_memalign((void **)&sink, 64, size) ? NULL : sink)
CHURN(by_memalign, memalign(64, size))
CHURN(temporary, malloc(size))

SITE void leak(size_t size)
{
	sink = malloc(size);
}

/* 400 MB each, by turns. */
static void family(void)
{
	for (int i = 0; i < 200000; i++) {
		by_malloc(2000);
		by_calloc(2000);
		by_realloc(2000);
		by_aligned_alloc(2000);
		by_posix_memalign(2000);
		by_memalign(2000);
	}
}

/* 400 MB that are never freed, among 50 GB that are. */
static void hidden(void)
{
	for (int i = 0; i < 5000; i++) {
		leak(80000);
		for (int k = 0; k < 100; k++)
			temporary(100000);
	}
}

SITE char *mapped_and_trimmed(void)
{
	return sink = map(100 * MIB);
}

SITE void remapped(void *old)
{
	sink = mremap(old, MIB, 30 * MIB, MREMAP_MAYMOVE);
}

SITE void reserved(void)
{
	sink = mmap(NULL, 1000 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* 60 MiB of the first stay, in two parts, and 30 MiB of the second. */
static void mappings(void)
{
	char *area = mapped_and_trimmed();
	munmap(area, 10 * MIB);
	munmap(area + 40 * MIB, 30 * MIB);
	remapped(map(MIB));
	reserved();
}

SITE void *handed_over(void *unused)
{
	(void)unused;
	return sink = malloc(20 * MB);
}

SITE void in_child(void)
{
	sink = malloc(30 * MB);
}

/* Another thread frees the first block. A child frees its copy of the second, and leaks its own. */
static void relatives(void)
{
	pthread_t thread;
	void *block;
	pthread_create(&thread, NULL, handed_over, NULL);
	pthread_join(thread, &block);
	free(block);
	leak(10 * MB);
	if (fork() == 0) {
		free(sink);
		in_child();
		_exit(0);
	}
	wait(NULL);
}

SITE void *spike(void)
{
	return sink = malloc(300 * MB);
}

static void say_and_wait(const char *word)
{
	puts(word);
	fflush(stdout);
	getchar();
}

/* It waits for a byte of input at each of two moments: with 310 MB, and with 60 MB. */
static void phases(void)
{
	leak(10 * MB);
	void *block = spike();
	say_and_wait("high");
	free(block);
	leak(50 * MB);
	say_and_wait("low");
}

/* It waits for input with 6,000 blocks, and then frees them all. */
static void frees_at_once(void)
{
	static void *blocks[6000];
	for (size_t i = 0; i < 6000; i++) {
		leak(300000);
		blocks[i] = sink;
	}
	say_and_wait("holding");
	for (size_t i = 0; i < 6000; i++)
		free(blocks[i]);
	say_and_wait("freed");
}

SITE void in_handler(int signal)
{
	(void)signal;
	munmap(map(MIB), MIB);
}

/* Signals land in the library itself, and their handler comes back into it. */
static void interrupted(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = in_handler }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	for (int i = 0; i < 2000; i++) {
		temporary(MIB);
		munmap(map(MIB), MIB);
	}
	signal(SIGALRM, SIG_IGN);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "family", family },	     { "hidden", hidden },
		      { "mappings", mappings },	     { "relatives", relatives },
		      { "phases", phases },	     { "frees_at_once", frees_at_once },
		      { "interrupted", interrupted } };
	for (int i = 1; i < argc; i++)
		for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
			if (strcmp(argv[i], cases[k].name) == 0)
				cases[k].run();
	return 0;
}
