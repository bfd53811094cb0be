#include "libsample/store/retention.h"

#include "libsample/store/directory.h"
#include "libsample/store/header.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
	int directory;
	char *name;
	uint64_t size;
	int64_t changed;
} Held;

/* All that counts against the bounds, oldest first. */
typedef struct {
	int previous;
	GArray *files; /* Held */
	uint64_t size;
} Holdings;

static void add_files(Holdings *holdings, int directory)
{
	g_autoptr(GPtrArray) names = directory_names(directory, SAMPLE_SUFFIX);
	for (size_t i = 0; names && i < names->len; i++) {
		struct stat status;
		if (fstatat(directory, names->pdata[i], &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		Held held = { directory, g_strdup(names->pdata[i]), status.st_size,
			      status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec };
		g_array_append_val(holdings->files, held);
		holdings->size += held.size;
	}
}

static Holdings holdings_of(const Session *session)
{
	Holdings holdings = {
		.previous = openat(session->fd, PREVIOUS_DIRECTORY,
				   O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
		.files = g_array_new(false, false, sizeof(Held)),
	};
	if (holdings.previous >= 0)
		add_files(&holdings, holdings.previous);
	add_files(&holdings, session->fd);
	return holdings;
}

static void holdings_clear(Holdings *holdings)
{
	for (size_t i = 0; i < holdings->files->len; i++)
		g_free(g_array_index(holdings->files, Held, i).name);
	g_array_unref(holdings->files);
	if (holdings->previous >= 0)
		close(holdings->previous);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holdings, holdings_clear)

static bool is_spared(const Session *session, const Held *held, const char *spared)
{
	return held->directory == session->fd && g_strcmp0(held->name, spared) == 0;
}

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

static void prune(Session *session, uint64_t room, int64_t cutoff, const char *spared)
{
	g_auto(Holdings) holdings = holdings_of(session);
	session->oldest_change = clock_pair_now().wall;
	for (size_t i = 0; i < holdings.files->len; i++) {
		const Held *held = &g_array_index(holdings.files, Held, i);
		if ((holdings.size > room || held->changed < cutoff) &&
		    !is_spared(session, held, spared) &&
		    unlinkat(held->directory, held->name, 0) == 0)
			holdings.size -= held->size;
		else
			session->oldest_change = MIN(session->oldest_change, held->changed);
	}
	session->used = holdings.size;
	session->usage_known = true;
}

bool retention_reserve(Session *session, uint64_t size, const char *spared)
{
	Retention bounds = retention_of(session);
	if (!bounds.max_size && !bounds.max_age) {
		session->usage_known = false;
		return true;
	}
	if (bounds.max_size && size > bounds.max_size)
		return false;
	uint64_t room = bounds.max_size ? bounds.max_size - size : UINT64_MAX;
	int64_t cutoff = bounds.max_age
				 ? clock_pair_now().wall - (int64_t)MIN(bounds.max_age, INT64_MAX)
				 : INT64_MIN;
	/* A month's files are too many to look at with every flush. */
	if (!session->usage_known || session->used > room || session->oldest_change < cutoff)
		prune(session, room, cutoff, spared);
	if (session->used > room)
		return false;
	session->used += size;
	return true;
}

static bool remove_oldest(Session *session, const char *spared)
{
	Retention bounds = retention_of(session);
	if (!bounds.max_size && !bounds.max_age)
		return false;
	retention_forget_usage(session);
	g_auto(Holdings) holdings = holdings_of(session);
	for (size_t i = 0; i < holdings.files->len; i++) {
		const Held *held = &g_array_index(holdings.files, Held, i);
		if (!is_spared(session, held, spared) &&
		    unlinkat(held->directory, held->name, 0) == 0)
			return true;
	}
	return false;
}

bool retention_make_room(Session *session, const char *spared)
{
	int cause = errno;
	bool made = (cause == ENOSPC || cause == EDQUOT) && remove_oldest(session, spared);
	errno = cause;
	return made;
}

void retention_forget_usage(Session *session)
{
	session->usage_known = false;
}
