#include "daemon/alloc/marks.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	PATIENCE_SECONDS = 2
};

static bool has_page;
static Pace *pace;

void marks_map_page(void)
{
	has_page = syscall(SYS_mmap, (long)MARK_PAGE, (long)getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1L, 0L) == MARK_PAGE;
}

/* Not strtoull(), whose symbol depends on the version of libc. */
static uint64_t take_number(const char **text)
{
	uint64_t number = 0;
	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (uint64_t)(**text - '0');
	*text += **text == ':';
	return number;
}

/* The id may name another segment by now, or in this IPC namespace, so the cookie is checked. */
void marks_join_pace(void)
{
	const char *text = getenv(PACE_VARIABLE);
	Pace *shared = text ? shmat((int)take_number(&text), NULL, 0) : MAP_FAILED;
	if (shared == MAP_FAILED)
		return;
	if (shared->cookie == take_number(&text))
		pace = shared;
	else
		shmdt(shared);
}

static bool take_room(WatchedWord word, uint32_t *unread)
{
	*unread = __atomic_load_n(&pace->unread[word], __ATOMIC_RELAXED);
	if (*unread >= pace->room[word])
		return __atomic_load_n(&pace->is_off, __ATOMIC_RELAXED);
	__atomic_fetch_add(&pace->unread[word], 1, __ATOMIC_RELAXED);
	return true;
}

static void wait_for_room(WatchedWord word)
{
	uint32_t unread;
	if (take_room(word, &unread))
		return;
	int saved_errno = errno;
	struct timespec deadline;
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += PATIENCE_SECONDS;
	do {
		if (syscall(SYS_futex, &pace->unread[word], FUTEX_WAIT_BITSET, unread, &deadline,
			    NULL, FUTEX_BITSET_MATCH_ANY) != 0 &&
		    errno != EINTR && errno != EAGAIN)
			__atomic_store_n(&pace->is_off, true, __ATOMIC_RELAXED);
	} while (!take_room(word, &unread));
	errno = saved_errno;
}

void mark_send(WatchedWord word, Mark mark)
{
	if (!has_page)
		return;
	if (pace)
		wait_for_room(word);
	uint64_t *watched = (uint64_t *)MARK_PAGE + word;
#ifdef __x86_64__
	/* The sample is taken after the write. */
	__asm__ volatile("movq %0, (%4); nop" ::"a"(mark.kind), "b"(mark.address), "c"(mark.size),
			 "d"(mark.weight), "r"(watched)
			 : "memory");
#else
	register uint64_t kind __asm__("x0") = mark.kind, address __asm__("x1") = mark.address,
			       size __asm__("x2") = mark.size, weight __asm__("x3") = mark.weight;
	__asm__ volatile("str %0, [%4]" ::"r"(kind), "r"(address), "r"(size), "r"(weight),
			 "r"(watched)
			 : "memory");
#endif
}
