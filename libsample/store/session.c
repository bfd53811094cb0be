#include "libsample/store/session.h"

#include "libsample/store/directory.h"
#include "libsample/store/error.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static uint32_t id_from_environment(const char *name)
{
	guint64 id;
	const char *text = g_getenv(name);
	bool valid = text && g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &id, NULL);
	return valid ? id : UINT32_MAX;
}

static void choose_owner(Session *session)
{
	session->owner = session->group = UINT32_MAX;
	if (session->kind == SESSION_SHARED) {
		const struct group *group = getgrnam(DAEMON_GROUP);
		if (group && (geteuid() == 0 || group_member(group->gr_gid)))
			session->group = group->gr_gid;
		session->mode = session->group == (gid_t)-1 ? 0 : 0640;
	} else if (geteuid() == 0) {
		session->owner = id_from_environment("SUDO_UID");
		session->group = id_from_environment("SUDO_GID");
	}
}

static bool is_trusted(const Session *session, uid_t user)
{
	return user == 0 || user == geteuid() || user == session->owner;
}

/* The directory itself may be a link, unless somebody else put that there. */
static bool open_directory(Session *session, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(session->path);
	if (session->kind == SESSION_EXISTING && access(session->path, F_OK) != 0)
		return store_fail(error, "open", session->path);
	if (g_mkdir_with_parents(parent, 0755) != 0)
		return store_fail(error, "create", parent);
	session->made_directory = mkdir(session->path, 0700) == 0;
	struct stat status;
	if ((!session->made_directory && errno != EEXIST) || lstat(session->path, &status) != 0)
		return store_fail(error, "create", session->path);

	bool follow = S_ISLNK(status.st_mode) && !session->made_directory;
	if (follow && !is_trusted(session, status.st_uid)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_LOOP,
			    "%s is a symbolic link that another user made", session->path);
		return false;
	}
	session->fd = open(session->path, OPEN_DIRECTORY | (follow ? 0 : O_NOFOLLOW));
	return session->fd >= 0 || store_fail(error, "open", session->path);
}

/*
 * Gives the group the files that were written before it existed. Files with several links are
 * skipped, since a hard link may be to anybody's file.
 */
static void share_earlier_files(const Session *session)
{
	g_auto(Pieces) pieces = { 0 };
	pieces_list(session->fd, &pieces);
	for (const Piece *piece = pieces.start; piece < pieces.end; piece++) {
		int fd = openat(session->fd, piece->name,
				O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		struct stat status;
		if (fd < 0)
			continue;
		if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
		    status.st_uid == geteuid() && status.st_gid != session->group)
			directory_share_file(session, fd);
		close(fd);
	}
}

/* New files are for whoever may read the newest one. */
static void copy_access(Session *session)
{
	g_auto(Pieces) pieces = { 0 };
	struct stat status;
	if (!pieces_list(session->fd, &pieces) || pieces.start == pieces.end ||
	    fstatat(session->fd, pieces.end[-1].name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(status.st_mode))
		return;
	session->owner = status.st_uid;
	session->group = status.st_gid;
	session->mode = status.st_mode & 0644;
}

/* A directory that serves other ends too, such as /tmp or a home, is not ours to change. */
static void adopt_directory(const Session *session)
{
	struct stat status;
	if (session->kind != SESSION_SHARED) {
		if (session->made_directory)
			directory_hand_over(session, session->fd);
	} else if (fstat(session->fd, &status) == 0 && status.st_uid == geteuid() &&
		   !(status.st_mode & S_ISVTX) && directory_is_all_ours(session)) {
		bool shared =
			session->group != (gid_t)-1 && fchown(session->fd, -1, session->group) == 0;
		if (fchmod(session->fd, shared ? 0750 : 0700) == 0 && shared)
			share_earlier_files(session);
	}
}

static bool names_file(int directory, const char *name, int flags, int fd)
{
	struct stat named, held;
	return fstatat(directory, name, &named, flags) == 0 && fstat(fd, &held) == 0 &&
	       named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

static bool is_lock(const Session *session, int fd)
{
	return names_file(session->fd, LOCK_NAME, AT_SYMLINK_NOFOLLOW, fd);
}

bool session_is_in_place(const Session *session)
{
	return names_file(AT_FDCWD, session->path, 0, session->fd) &&
	       is_lock(session, session->lock_fd);
}

/* The kernel drops the lock when its holder dies, so a file left behind blocks nobody. */
static bool take_lock(Session *session, GError **error)
{
	for (;;) {
		int fd = openat(session->fd, LOCK_NAME,
				O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
		if (fd < 0 && errno == ELOOP && unlinkat(session->fd, LOCK_NAME, 0) == 0)
			continue;
		if (fd < 0)
			return store_fail(error, "write to", session->path);

		struct stat held;
		if (flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &held) != 0) {
			if (errno == EWOULDBLOCK)
				g_set_error(error, STORE_ERROR, STORE_ERROR_BUSY,
					    "another tally is writing to %s", session->path);
			else
				store_fail(error, "lock", session->path);
			close(fd);
			return false;
		}
		/*
		 * The previous holder removes the lock file, perhaps after we opened it. Then try
		 * again.
		 */
		if (is_lock(session, fd)) {
			if (held.st_nlink == 1 && held.st_size == 0)
				directory_hand_over(session, fd);
			session->lock_fd = fd;
			return true;
		}
		close(fd);
	}
}

static void remove_hidden_files(const Session *session)
{
	g_autoptr(GPtrArray) names = directory_hidden_names(session);
	for (size_t i = 0; names && i < names->len; i++)
		unlinkat(session->fd, names->pdata[i], 0);
}

Session *session_open(const char *directory, SessionKind kind, GError **error)
{
	g_autoptr(Session) session = g_new(Session, 1);
	*session = (Session){ .path = g_strdup(directory), .kind = kind, .fd = -1, .lock_fd = -1 };
	g_mutex_init(&session->mutex);
	g_rec_mutex_init(&session->disk_mutex);
	g_cond_init(&session->file_ended);
	/* With a slash at its end, a path is followed whatever the flags say. */
	for (size_t end = strlen(directory); end > 1 && directory[end - 1] == '/'; end--)
		session->path[end - 1] = 0;

	choose_owner(session);
	if (!open_directory(session, error))
		return NULL;
	if (kind == SESSION_EXISTING)
		copy_access(session);
	if (!take_lock(session, error))
		return NULL;
	adopt_directory(session);
	remove_hidden_files(session);
	return g_steal_pointer(&session);
}

void session_close(Session *session)
{
	if (!session)
		return;
	/* Once somebody has removed the lock, what is in the directory may be another writer's. */
	if (session->lock_fd >= 0 && is_lock(session, session->lock_fd)) {
		remove_hidden_files(session);
		if (session->kind == SESSION_SHARED)
			unlinkat(session->fd, CONTROL_SOCKET, 0);
		unlinkat(session->fd, LOCK_NAME, 0);
		if (session->made_directory && names_file(AT_FDCWD, session->path, 0, session->fd))
			rmdir(session->path);
	}
	if (session->lock_fd >= 0)
		close(session->lock_fd);
	if (session->fd >= 0)
		close(session->fd);
	g_mutex_clear(&session->mutex);
	g_rec_mutex_clear(&session->disk_mutex);
	g_cond_clear(&session->file_ended);
	g_free(session->newest_name);
	g_free(session->path);
	g_free(session);
}

static int open_previous(const Session *session)
{
	struct stat status;
	if (fstatat(session->fd, PREVIOUS_DIRECTORY, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISLNK(status.st_mode))
		unlinkat(session->fd, PREVIOUS_DIRECTORY, 0);
	bool made = mkdirat(session->fd, PREVIOUS_DIRECTORY, 0700) == 0;
	if (!made && errno != EEXIST)
		return -1;
	int fd = openat(session->fd, PREVIOUS_DIRECTORY, OPEN_DIRECTORY | O_NOFOLLOW);
	if (made && fd >= 0)
		directory_hand_over(session, fd);
	return fd;
}

bool session_retire(Session *session, GError **error)
{
	g_auto(Pieces) pieces = { 0 };
	if (!pieces_list(session->fd, &pieces))
		return store_fail(error, "list", session->path);
	if (pieces.start == pieces.end)
		return true;
	int previous = open_previous(session);
	if (previous < 0)
		return directory_fail(session, error, "create", PREVIOUS_DIRECTORY);

	g_auto(Pieces) retired = { 0 };
	pieces_list(previous, &retired);
	for (const Piece *piece = retired.start; piece < retired.end; piece++)
		unlinkat(previous, piece->name, 0);
	bool moved = true;
	for (const Piece *piece = pieces.start; moved && piece < pieces.end; piece++)
		moved = renameat(session->fd, piece->name, previous, piece->name) == 0 ||
			directory_fail(session, error, "move", piece->name);
	close(previous);
	return moved;
}

bool session_commit(Session *session, GError **error)
{
	g_autoptr(GPtrArray) names = directory_hidden_names(session);
	if (!names)
		return store_fail(error, "list", session->path);
	for (size_t i = 0; i < names->len; i++) {
		const char *hidden = names->pdata[i];
		g_autofree char *shown = g_strndup(hidden, strrchr(hidden, '.') - hidden);
		if (renameat(session->fd, hidden, session->fd, shown) != 0)
			return directory_fail(session, error, "rename", hidden);
	}
	return true;
}

static GStrv list_paths(const char *directory, unsigned max_level, GError **error)
{
	g_auto(Pieces) pieces = { 0 };
	if (!pieces_list_path(directory, &pieces, error))
		return NULL;
	GStrv paths = g_new0(char *, pieces.end - pieces.start + 1);
	char **path = paths;
	for (const Piece *piece = pieces.start; piece < pieces.end; piece++)
		if (piece->level <= max_level)
			*path++ = g_build_filename(directory, piece->name, NULL);
	return paths;
}

GStrv session_list(const char *directory, GError **error)
{
	return list_paths(directory, 0, error);
}

GStrv session_list_with_summaries(const char *directory, GError **error)
{
	return list_paths(directory, UINT_MAX, error);
}
