/*
 * stalling_fs DIRECTORY FLAG OPERATION MOUNTPOINT: shows DIRECTORY, read-only, through FUSE. While
 * the file FLAG exists, it does not answer tally's requests of that OPERATION on files called
 * hung*.
 */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
	int directory;
	const char *flag, *operation;
} Server;

static int is_tally(pid_t thread)
{
	char link[64], program[PATH_MAX] = "";
	snprintf(link, sizeof link, "/proc/%d/exe", thread);
	return readlink(link, program, sizeof program - 1) > 0 &&
	       strncmp(strrchr(program, '/'), "/tally", 6) == 0;
}

static const Server *enter(const char *operation, const char *path)
{
	const Server *server = fuse_get_context()->private_data;
	if (strcmp(operation, server->operation) != 0 || strncmp(path, "/hung", 5) != 0 ||
	    !is_tally(fuse_get_context()->pid))
		return server;
	dprintf(STDOUT_FILENO, "stalled\n");
	while (access(server->flag, F_OK) == 0)
		usleep(20000);
	return server;
}

static void *start(struct fuse_conn_info *connection, struct fuse_config *config)
{
	connection->max_readahead = 0;
	config->kernel_cache = 1;
	return fuse_get_context()->private_data;
}

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file)
{
	(void)file;
	const Server *server = enter("getattr", path);
	return fstatat(server->directory, path + 1, status, AT_EMPTY_PATH) == 0 ? 0 : -errno;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
	int fd = openat(enter("open", path)->directory, path + 1, O_RDONLY);
	file->fh = fd;
	return fd < 0 ? -errno : 0;
}

static int read_file(const char *path, char *buffer, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	enter("read", path);
	return (int)pread((int)file->fh, buffer, size, offset);
}

static int flush_file(const char *path, struct fuse_file_info *file)
{
	(void)file;
	enter("flush", path);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct fuse_operations operations = { .init = start,
							   .getattr = get_status,
							   .open = open_file,
							   .read = read_file,
							   .flush = flush_file };
	if (argc != 5)
		return 2;
	Server server = { open(argv[1], O_PATH), argv[2], argv[3] };
	char *arguments[] = { argv[0], "-f", "-o", "ro,max_threads=64", argv[4] };
	return fuse_main(5, arguments, &operations, &server);
}
