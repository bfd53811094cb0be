#include "libsample/control/control.h"

#include "libsample/store/directory.h"
#include "libsample/store/error.h"
#include "libsample/store/retention.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	READER_TIMEOUT_MS = 2000
};

/* Going through a descriptor follows no link, and fits a path of any length in the address. */
static int connect_to(const char *directory, int timeout_ms)
{
	g_autofree char *path = g_build_filename(directory, CONTROL_SOCKET, NULL);
	int handle = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (handle < 0)
		return -1;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", handle);
	struct timeval timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000 };

	struct stat status;
	errno = ENOTSOCK;
	bool is_socket = fstat(handle, &status) == 0 && S_ISSOCK(status.st_mode);
	int fd = is_socket ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1;
	bool connected = fd >= 0 &&
			 setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
			 setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
			 connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
	int cause = errno;
	close(handle);
	if (!connected && fd >= 0)
		close(fd);
	errno = cause;
	return connected ? fd : -1;
}

static void set_error_from_errno(const char *directory, GError **error)
{
	if (errno == ENOENT || errno == ENOTDIR || errno == ENOTSOCK || errno == ECONNREFUSED)
		g_set_error(error, STORE_ERROR, STORE_ERROR_NO_DAEMON, "no daemon is running on %s",
			    directory);
	else if (errno == EAGAIN || errno == ECONNRESET || errno == EPIPE)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
			    "the daemon on %s did not answer%s", directory,
			    errno == EAGAIN ? " in time" : "");
	else
		store_fail_to_read(error, "reach the daemon on", directory);
}

static ssize_t exchange(int fd, const char *request, char *reply)
{
	if (TEMP_FAILURE_RETRY(send(fd, request, strlen(request), MSG_NOSIGNAL)) < 0)
		return -1;
	ssize_t size = TEMP_FAILURE_RETRY(recv(fd, reply, CONTROL_MAX_REPLY, 0));
	if (size == 0)
		errno = ECONNRESET;
	return size ?: -1;
}

char *control_ask(const char *directory, const char *request, int timeout_ms, pid_t *daemon,
		  GError **error)
{
	g_autofree char *reply = g_malloc0(CONTROL_MAX_REPLY + 1);
	int fd = connect_to(directory, timeout_ms);
	struct ucred peer;
	bool answered =
		fd >= 0 &&
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
		exchange(fd, request, reply) > 0;
	if (!answered)
		set_error_from_errno(directory, error);
	if (fd >= 0)
		close(fd);
	if (!answered)
		return NULL;

	if (daemon)
		*daemon = peer.pid;
	const char *text = strchr(reply, '\n');
	if (g_str_has_prefix(reply, "ok\n"))
		return g_strdup(text + 1);
	g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, text ? text + 1 : reply);
	return NULL;
}

bool control_is_running(const char *directory)
{
	int fd = connect_to(directory, READER_TIMEOUT_MS);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool control_flush(const char *directory, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_free(control_ask(directory, CONTROL_FLUSH, READER_TIMEOUT_MS, NULL, &failure));
	if (!failure || g_error_matches(failure, STORE_ERROR, STORE_ERROR_NO_DAEMON))
		return true;
	g_propagate_prefixed_error(error, g_steal_pointer(&failure),
				   "the latest samples may be missing: ");
	return false;
}

int control_listen(Session *session, GError **error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" CONTROL_SOCKET,
		   session->fd);
	unlinkat(session->fd, CONTROL_SOCKET, 0);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	/*
	 * The umask sets the socket's mode, since chmod() would follow a link that took the
	 * socket's place.
	 */
	mode_t mask = umask(session->group == (gid_t)-1 ? 0177 : 0117);
	bool bound = false;
	while (fd >= 0 && !bound) {
		bound = bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
		if (!bound && !retention_free_disk(session))
			break;
	}
	umask(mask);
	if (bound &&
	    fchownat(session->fd, CONTROL_SOCKET, -1, session->group, AT_SYMLINK_NOFOLLOW) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		return fd;
	directory_fail(session, error, "listen on", CONTROL_SOCKET);
	if (fd >= 0)
		close(fd);
	return -1;
}

ino_t control_socket_inode(const Session *session)
{
	struct stat status;
	return fstatat(session->fd, CONTROL_SOCKET, &status, AT_SYMLINK_NOFOLLOW) == 0
		       ? status.st_ino
		       : 0;
}
