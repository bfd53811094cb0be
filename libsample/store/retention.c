#include "libsample/store/retention.h"

#include "libsample/store/directory.h"
#include "libsample/store/header.h"
#include "libsample/store/thinning.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* All that counts against the bounds. */
typedef struct {
	int previous;
	Pieces retired, pieces;
	uint64_t size;
} Holdings;

static Holdings holdings_of(const Session *session)
{
	Holdings holdings = {
		.previous = openat(session->fd, PREVIOUS_DIRECTORY,
				   O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
	};
	if (holdings.previous >= 0)
		pieces_list(holdings.previous, &holdings.retired);
	pieces_list(session->fd, &holdings.pieces);
	holdings.size = pieces_measure(&holdings.retired, holdings.previous) +
			pieces_measure(&holdings.pieces, session->fd);
	return holdings;
}

static void holdings_clear(Holdings *holdings)
{
	pieces_clear(&holdings->retired);
	pieces_clear(&holdings->pieces);
	if (holdings->previous >= 0)
		close(holdings->previous);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holdings, holdings_clear)

void session_set_retention(Session *session, Retention retention)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&session->mutex);
	session->retention = retention;
}

Retention retention_of(Session *session)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&session->mutex);
	return session->retention;
}

/* Returns the bytes that it freed. */
static uint64_t give_up_least(const Session *session, Holdings *holdings)
{
	return thinning_drop_oldest(holdings->previous, &holdings->retired, NULL)
		       ?: thinning_step(session->fd, &holdings->pieces)
		       ?: thinning_drop_oldest(session->fd, &holdings->pieces, session->newest_name);
}

static int64_t oldest_change(Pieces pieces, int64_t oldest)
{
	for (const Piece *piece = pieces.start; piece < pieces.end; piece++)
		oldest = piece->gone ? oldest : MIN(oldest, piece->changed);
	return oldest;
}

static void prune(Session *session, uint64_t room, int64_t cutoff)
{
	g_auto(Holdings) holdings = holdings_of(session);
	if (thinning_expire(holdings.previous, &holdings.retired, cutoff, NULL) +
	    thinning_expire(session->fd, &holdings.pieces, cutoff, session->newest_name)) {
		holdings_clear(&holdings);
		holdings = holdings_of(session);
	}
	for (uint64_t freed = 1; freed && holdings.size > room; holdings.size -= freed)
		freed = give_up_least(session, &holdings);
	session->oldest_change = oldest_change(
		holdings.retired, oldest_change(holdings.pieces, clock_pair_now().wall));
	session->used = holdings.size;
	session->usage_known = true;
}

int64_t retention_cutoff(Retention bounds)
{
	return bounds.max_age ? clock_pair_now().wall - (int64_t)MIN(bounds.max_age, INT64_MAX)
			      : INT64_MIN;
}

bool retention_reserve(Session *session, uint64_t size)
{
	Retention bounds = retention_of(session);
	if (!bounds.max_size && !bounds.max_age) {
		session->usage_known = false;
		return true;
	}
	if (bounds.max_size && size > bounds.max_size)
		return false;
	uint64_t room = bounds.max_size ? bounds.max_size - size : UINT64_MAX;
	int64_t cutoff = retention_cutoff(bounds);
	/* A month's files are too many to look at with every flush. */
	if (!session->usage_known || session->used > room || session->oldest_change < cutoff)
		prune(session, room, cutoff);
	if (session->used > room)
		return false;
	session->used += size;
	return true;
}

static bool remove_something(Session *session)
{
	Retention bounds = retention_of(session);
	if (!bounds.max_size && !bounds.max_age)
		return false;
	g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED =
		g_rec_mutex_locker_new(&session->disk_mutex);
	retention_forget_usage(session);
	g_auto(Holdings) holdings = holdings_of(session);
	return give_up_least(session, &holdings) > 0;
}

bool retention_free_disk(Session *session)
{
	int cause = errno;
	bool made = (cause == ENOSPC || cause == EDQUOT) && remove_something(session);
	errno = cause;
	return made;
}

void retention_forget_usage(Session *session)
{
	session->usage_known = false;
}
