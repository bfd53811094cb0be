#include "libsample/store/session_file.h"

#include "libsample/store/directory.h"
#include "libsample/store/error.h"
#include "libsample/store/format/source.h"
#include "libsample/store/header.h"
#include "libsample/store/retention.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct SessionFile {
	Session *session;
	char *name;
	char *draft_name;
	int fd;
	uint64_t size;
	bool name_synced;
	int64_t changed; /* a summary is as old as the newest file that it stands for */
	bool is_summary;
};

static bool write_at(const SessionFile *file, int fd, const char *bytes, size_t size,
		     uint64_t offset, bool may_prune)
{
	while (size) {
		ssize_t written = pwrite(fd, bytes, size, offset);
		if (written < 0 &&
		    (errno == EINTR || (may_prune && retention_free_disk(file->session))))
			continue;
		if (written < 0)
			return false;
		bytes += written;
		offset += written;
		size -= written;
	}
	return true;
}

static bool reserve(const SessionFile *file, size_t size, GError **error)
{
	if (retention_reserve(file->session, size))
		return true;
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC,
		    "cannot write %zu more bytes to %s within its --max-size", size,
		    file->session->path);
	return false;
}

static int open_draft(const SessionFile *file, bool may_prune)
{
	const Session *session = file->session;
	int fd;
	do
		fd = openat(session->fd, file->draft_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
			    0600);
	while (fd < 0 && may_prune && retention_free_disk(file->session));
	if (fd < 0)
		return -1;

	directory_share_file(session, fd);
	/* By this lock readers tell a file that is growing from one whose writer died. */
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
	return fd;
}

static bool set_changed(int fd, int64_t time)
{
	struct timespec changed = { time / NS_PER_SECOND, time % NS_PER_SECOND };
	return futimens(fd, (struct timespec[]){ changed, changed }) == 0;
}

/* Writes the content under the draft name, and renames it to the file's name once it is whole. */
static bool publish(SessionFile *file, const void *bytes, size_t size, bool sync, GError **error)
{
	Session *session = file->session;
	bool is_new = file->fd < 0;
	if (!reserve(file, size, error))
		return false;
	bool may_prune = is_new && !file->is_summary;
	int fd = open_draft(file, may_prune);
	bool published = fd >= 0 && write_at(file, fd, bytes, size, 0, may_prune) &&
			 (!file->is_summary || set_changed(fd, file->changed)) &&
			 (!sync || fdatasync(fd) == 0) &&
			 renameat(session->fd, file->draft_name, session->fd, file->name) == 0;
	if (!published) {
		directory_fail(session, error, "write", file->name);
		unlinkat(session->fd, file->draft_name, 0);
	}
	if (!published || !is_new)
		retention_forget_usage(session);

	int unwanted = published ? file->fd : fd;
	if (unwanted >= 0)
		close(unwanted);
	if (published) {
		file->fd = fd;
		file->size = size;
		file->name_synced = false;
	}
	return published;
}

SessionFile *session_file_create(Session *session, uint32_t run, uint32_t sequence,
				 const void *bytes, size_t size, GError **error)
{
	bool staged = session->kind == SESSION_STAGED;
	g_autoptr(SessionFile) file = g_new(SessionFile, 1);
	*file = (SessionFile){
		.session = session,
		.name = directory_file_name(run, sequence, staged ? HIDDEN_SUFFIX : SAMPLE_SUFFIX),
		.draft_name = directory_file_name(run, 0, HIDDEN_SUFFIX),
		.fd = -1,
	};
	g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED =
		g_rec_mutex_locker_new(&session->disk_mutex);
	g_free(session->newest_name);
	session->newest_name = g_strdup(file->name);
	unlinkat(session->fd, file->draft_name, 0);
	return publish(file, bytes, size, false, error) ? g_steal_pointer(&file) : NULL;
}

bool session_file_store(Session *session, const char *name, GBytes *summary, int64_t changed,
			GError **error)
{
	g_autoptr(SessionFile) file = g_new(SessionFile, 1);
	*file = (SessionFile){
		.session = session,
		.name = g_strdup(name),
		.draft_name = directory_file_name(0, 0, HIDDEN_SUFFIX),
		.fd = -1,
		.is_summary = true,
		.changed = MAX(changed, 0),
	};
	g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED =
		g_rec_mutex_locker_new(&session->disk_mutex);
	unlinkat(session->fd, file->draft_name, 0);
	if (!publish(file, g_bytes_get_data(summary, NULL), g_bytes_get_size(summary), true, error))
		return false;
	retention_forget_usage(session);
	if (fsync(session->fd) == 0)
		return true;
	/* Thinning must not count on a name that a power cut may take back. */
	directory_fail(session, error, "sync", name);
	unlinkat(session->fd, name, 0);
	return false;
}

void session_file_close(SessionFile *file)
{
	if (!file)
		return;
	if (file->fd >= 0)
		close(file->fd);
	if (file->fd >= 0 && !file->is_summary)
		directory_tell_file_ended(file->session);
	g_free(file->name);
	g_free(file->draft_name);
	g_free(file);
}

bool session_file_append(SessionFile *file, const void *bytes, size_t size, GError **error)
{
	/* Writes to a file that somebody has deleted succeed, and nobody can read them. */
	struct stat status;
	if (fstat(file->fd, &status) == 0 && !status.st_nlink) {
		errno = ENOENT;
		return directory_fail(file->session, error, "write", file->name);
	}
	g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED =
		g_rec_mutex_locker_new(&file->session->disk_mutex);
	if (!reserve(file, size, error))
		return false;
	if (!write_at(file, file->fd, bytes, size, file->size, true)) {
		directory_fail(file->session, error, "write", file->name);
		/* Should this fail too, readers pass over the torn chunk. */
		(void)!ftruncate(file->fd, file->size);
		retention_forget_usage(file->session);
		return false;
	}
	file->size += size;
	return true;
}

bool session_file_sync(SessionFile *file, GError **error)
{
	if (fdatasync(file->fd) != 0 || (!file->name_synced && fsync(file->session->fd) != 0))
		return directory_fail(file->session, error, "sync", file->name);
	file->name_synced = true;
	return true;
}

uint64_t session_file_size(const SessionFile *file)
{
	return file->size;
}

GBytes *session_file_read(const SessionFile *file, GError **error)
{
	Source source = { .fd = file->fd, .size = file->size, .name = file->name };
	return source_read(&source, 0, file->size, error);
}

bool session_file_replace(SessionFile *file, GBytes *content, bool sync, GError **error)
{
	g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED =
		g_rec_mutex_locker_new(&file->session->disk_mutex);
	return publish(file, g_bytes_get_data(content, NULL), g_bytes_get_size(content), sync,
		       error);
}
