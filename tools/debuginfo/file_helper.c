#include "tools/debuginfo/file_helper.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A request is a path. A reply is an errno, or 0 with a descriptor, or STILL_COPYING. */
enum {
	STILL_COPYING = -1,
	BLOCK = 256 << 10,
	LARGEST_COPY = 1 << 30,
	CHILD_SOCKET = 0,
};

typedef union {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
} Attachment;

static void reply(int result, int fd)
{
	Attachment attached = { .header = { .cmsg_len = CMSG_LEN(sizeof fd),
					    .cmsg_level = SOL_SOCKET,
					    .cmsg_type = SCM_RIGHTS } };
	memcpy(CMSG_DATA(&attached.header), &fd, sizeof fd);
	struct msghdr message = { .msg_iov = &(struct iovec){ &result, sizeof result },
				  .msg_iovlen = 1,
				  .msg_control = &attached,
				  .msg_controllen = fd < 0 ? 0 : sizeof attached };
	if (sendmsg(CHILD_SOCKET, &message, MSG_NOSIGNAL) < 0)
		_exit(0);
}

static bool has_server(int fd)
{
	static const uint32_t kinds[] = {
		NFS_SUPER_MAGIC,  /* NFS */
		V9FS_MAGIC,	  /* 9P */
		AFS_FS_MAGIC,	  /* AFS */
		CODA_SUPER_MAGIC, /* Coda */
		0x65735546,	  /* FUSE and virtiofs */
		0xff534d42,	  /* CIFS */
		0xfe534d42,	  /* SMB2 */
		0x00c36400,	  /* Ceph */
		0x0bd00bd0,	  /* Lustre */
	};
	struct statfs system = { 0 };
	fstatfs(fd, &system);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if ((uint32_t)system.f_type == kinds[i])
			return true;
	return false;
}

static int copy_to_memory(int fd, const struct stat *status, char *block)
{
	int copy = memfd_create("copy", MFD_CLOEXEC);
	for (off_t done = 0; copy >= 0 && done < status->st_size; reply(STILL_COPYING, -1)) {
		ssize_t size = pread(fd, block, BLOCK, done);
		if (size == 0)
			break;
		if (size < 0 || write(copy, block, size) != size) {
			close(copy);
			return -1;
		}
		done += size;
	}
	fchmod(copy, status->st_mode & DEFFILEMODE);
	futimens(copy, (struct timespec[]){ status->st_atim, status->st_mtim });
	return copy;
}

/*
 * Does what regular_file_open() does. That cannot be called here, since its errors take locks that
 * another thread may have held at the fork.
 */
static int open_regular(const char *path, struct stat *status)
{
	int handle = open(path, O_PATH), fd = -1;
	if (handle < 0)
		return -1;
	char link[32];
	snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
	errno = EINVAL;
	if (fstat(handle, status) == 0 && S_ISREG(status->st_mode))
		fd = open(link, O_RDONLY | O_NONBLOCK);
	close(handle);
	return fd;
}

static int open_and_try(const char *path, char *block)
{
	struct stat status;
	int fd = open_regular(path, &status);
	if (fd < 0)
		return -1;
	int result = -1;
	if (has_server(fd) && status.st_size <= LARGEST_COPY)
		result = copy_to_memory(fd, &status, block);
	else if (pread(fd, block, 1, 0) >= 0) /* An overlay may have a server beneath it. */
		result = dup(fd);
	close(fd); /* FUSE waits for its server here too. */
	return result;
}

/*
 * The child closes all the descriptors that it inherited, or the reader of one of our pipes would
 * wait for it to end.
 */
static G_GNUC_NORETURN void serve(int socket, char *block)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	dup2(socket, CHILD_SOCKET);
	syscall(SYS_close_range, CHILD_SOCKET + 1, UINT_MAX, 0);
	char path[PATH_MAX + 1] = "";
	while (recv(CHILD_SOCKET, path, PATH_MAX, 0) > 0) {
		int fd = open_and_try(path, block);
		reply(fd < 0 ? errno : 0, fd);
		if (fd >= 0)
			close(fd);
	}
	_exit(0);
}

static bool start(FileHelper *helper)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	g_autofree char *block = g_malloc(BLOCK);
	pid_t pid = fork();
	if (pid == 0) {
		close(ends[0]);
		if (!invoker_become(helper->user))
			_exit(1);
		serve(ends[1], block);
	}
	close(ends[1]);
	if (pid < 0)
		close(ends[0]);
	else
		*helper = (FileHelper){ pid, ends[0], helper->user };
	return pid > 0;
}

static int receive(const FileHelper *helper, int seconds, int *fd)
{
	struct pollfd ready = { .fd = helper->socket, .events = POLLIN };
	if (TEMP_FAILURE_RETRY(poll(&ready, 1, seconds * 1000)) == 0)
		return ETIME;
	int result;
	Attachment attached;
	struct msghdr message = { .msg_iov = &(struct iovec){ &result, sizeof result },
				  .msg_iovlen = 1,
				  .msg_control = &attached,
				  .msg_controllen = sizeof attached };
	if (recvmsg(helper->socket, &message, MSG_CMSG_CLOEXEC) != sizeof result)
		return EPIPE;
	if (result == 0 && !CMSG_FIRSTHDR(&message))
		return EMFILE;
	if (result == 0)
		memcpy(fd, CMSG_DATA(&attached.header), sizeof *fd);
	return result;
}

/* A child that is stuck may outlive the signal, and is then left for init to collect. */
static void end_child(FileHelper *helper, bool is_stuck)
{
	close(helper->socket);
	kill(helper->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, is_stuck ? WNOHANG : 0));
	*helper = (FileHelper){ .user = helper->user };
}

int file_helper_open(FileHelper *helper, const char *path, int seconds)
{
	size_t size = strlen(path) + 1;
	if (size > PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	if (!helper->pid && !start(helper))
		return -1;
	int fd = -1;
	int result = send(helper->socket, path, size, MSG_NOSIGNAL) < 0 ? EPIPE : STILL_COPYING;
	while (result == STILL_COPYING)
		result = receive(helper, seconds, &fd);
	if (result == ETIME || result == EPIPE)
		end_child(helper, result == ETIME);
	errno = result;
	return fd;
}

void file_helper_stop(FileHelper *helper)
{
	if (helper->pid)
		end_child(helper, false);
}
