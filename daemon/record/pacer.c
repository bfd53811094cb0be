#include "daemon/record/pacer.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

struct Pacer {
	int id;
	Pace *pace; /* others can write anything there */
	uint32_t room[WATCH_COUNT];
	uint32_t being_read[WATCH_COUNT];
};

/*
 * The segment is removed at once, so that it goes with its last user. Linux still lets others
 * attach it.
 */
Pacer *pacer_new(uid_t user, GError **error)
{
	int id = shmget(IPC_PRIVATE, sizeof(Pace), 0600);
	Pace *pace = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
	int cause = errno;
	shmctl(id, IPC_SET,
	       &(struct shmid_ds){ .shm_perm = { .uid = user, .gid = getegid(), .mode = 0600 } });
	shmctl(id, IPC_RMID, NULL);
	if (pace == MAP_FAILED) {
		g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
			    "cannot make System V shared memory for --alloc: %s",
			    g_strerror(cause));
		return NULL;
	}
	*pace = (Pace){ .cookie = (uint64_t)g_random_int() << 32 | g_random_int(), .is_off = true };
	Pacer *pacer = g_new(Pacer, 1);
	*pacer = (Pacer){ .id = id, .pace = pace };
	return pacer;
}

void pacer_free(Pacer *pacer)
{
	pacer_stop(pacer);
	shmdt(pacer->pace);
	g_free(pacer);
}

char *pacer_address(const Pacer *pacer)
{
	return g_strdup_printf("%d:%" PRIu64, pacer->id, pacer->pace->cookie);
}

static void wake_all(uint32_t *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX);
}

void pacer_start(Pacer *pacer, const uint32_t room[WATCH_COUNT])
{
	for (WatchedWord word = 0; word < WATCH_COUNT; word++)
		pacer->pace->room[word] = pacer->room[word] = room[word];
	g_atomic_int_set(&pacer->pace->is_off, false);
}

void pacer_stop(Pacer *pacer)
{
	g_atomic_int_set(&pacer->pace->is_off, true);
	for (WatchedWord word = 0; word < WATCH_COUNT; word++) {
		g_atomic_int_set(&pacer->pace->unread[word], 0);
		wake_all(&pacer->pace->unread[word]);
	}
}

void pacer_begin_reading(Pacer *pacer)
{
	for (WatchedWord word = 0; word < WATCH_COUNT; word++)
		pacer->being_read[word] = g_atomic_int_get(&pacer->pace->unread[word]);
}

void pacer_end_reading(Pacer *pacer)
{
	g_atomic_int_set(&pacer->pace->is_off, false);
	for (WatchedWord word = 0; word < WATCH_COUNT; word++) {
		uint32_t *unread = &pacer->pace->unread[word];
		if (__atomic_fetch_sub(unread, pacer->being_read[word], __ATOMIC_RELAXED) >=
		    pacer->room[word])
			wake_all(unread);
	}
}
