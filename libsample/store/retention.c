#include "libsample/store/retention.h"

#include "libsample/store/directory.h"
#include "libsample/store/header.h"
#include "libsample/store/thinning.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* All the files that count against the bounds. */
typedef struct {
	int previous; /* PREVIOUS_DIRECTORY, which holds `retired`; or -1 */
	Pieces retired, pieces;
	uint64_t size;
} StoredFiles;

static StoredFiles stored_files_of(const Session *session)
{
	StoredFiles files = {
		.previous = openat(session->fd, PREVIOUS_DIRECTORY,
				   O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
	};
	if (files.previous >= 0)
		pieces_list(files.previous, &files.retired);
	pieces_list(session->fd, &files.pieces);
	files.size = pieces_measure(&files.retired, files.previous) +
		     pieces_measure(&files.pieces, session->fd);
	return files;
}

static void stored_files_clear(StoredFiles *files)
{
	pieces_clear(&files->retired);
	pieces_clear(&files->pieces);
	if (files->previous >= 0)
		close(files->previous);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredFiles, stored_files_clear)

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

/*
 * Removes a retired file, or else thins, or else drops the oldest file. Returns the bytes that it
 * freed.
 */
static uint64_t remove_least_useful(const Session *session, StoredFiles *files)
{
	return thinning_drop_oldest(files->previous, &files->retired, NULL)
		       ?: thinning_step(session->fd, &files->pieces)
		       ?: thinning_drop_oldest(session->fd, &files->pieces, session->newest_name);
}

static int64_t oldest_change(Pieces pieces, int64_t oldest)
{
	for (const Piece *piece = pieces.start; piece < pieces.end; piece++)
		oldest = piece->gone ? oldest : MIN(oldest, piece->changed);
	return oldest;
}

static void prune(Session *session, uint64_t room, int64_t cutoff)
{
	g_auto(StoredFiles) files = stored_files_of(session);
	if (thinning_expire(files.previous, &files.retired, cutoff, NULL) +
	    thinning_expire(session->fd, &files.pieces, cutoff, session->newest_name)) {
		stored_files_clear(&files);
		files = stored_files_of(session);
	}
	for (uint64_t freed = 1; freed && files.size > room; files.size -= freed)
		freed = remove_least_useful(session, &files);
	session->oldest_change =
		oldest_change(files.retired, oldest_change(files.pieces, clock_pair_now().wall));
	session->used = files.size;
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
	g_auto(StoredFiles) files = stored_files_of(session);
	return remove_least_useful(session, &files) > 0;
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
