#include "daemon/collect/processes/root_path.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

enum {
	MAX_STEPS = 256 /* names and links together */
};

static void close_entry(void *fd)
{
	int cause = errno;
	close(*(int *)fd);
	errno = cause;
}

/* Takes the first name off `rest`, and goes there. `directories` is the path so far, opened. */
static gboolean step(GArray *directories, GString *rest)
{
	size_t length = strcspn(rest->str, "/");
	g_autofree char *name = g_strndup(rest->str, length);
	g_string_erase(rest, 0, (gssize)MIN(length + 1, rest->len));
	if (strcmp(name, "..") == 0)
		g_array_set_size(directories, MAX(directories->len - 1, 1));
	if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return TRUE;

	int fd = openat(g_array_index(directories, int, directories->len - 1), name,
			O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return FALSE;
	char target[PATH_MAX];
	ssize_t size = readlinkat(fd, "", target, sizeof target);
	if (size <= 0) {
		g_array_append_val(directories, fd);
		return TRUE;
	}
	close(fd);
	g_string_prepend_len(g_string_prepend_c(rest, '/'), target, size);
	if (target[0] == '/')
		g_array_set_size(directories, 1);
	return TRUE;
}

/* openat2() would do this, but systemd's RestrictSUIDSGID and some containers refuse that call. */
int root_path_open(const char *procfs, uint32_t id, const char *path)
{
	g_autofree char *link = g_strdup_printf("%s/%" PRIu32 "/root", procfs, id);
	int root = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return -1;
	g_autoptr(GArray) directories = g_array_new(FALSE, FALSE, sizeof(int));
	g_array_set_clear_func(directories, close_entry);
	g_array_append_val(directories, root);
	g_autoptr(GString) rest = g_string_new(path);
	for (int steps = 0; rest->len; steps++) {
		errno = ELOOP;
		if (steps == MAX_STEPS || !step(directories, rest))
			return -1;
	}
	return fcntl(g_array_index(directories, int, directories->len - 1), F_DUPFD_CLOEXEC, 0);
}
