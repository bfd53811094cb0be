#include "libsample/image/private_cache.h"

#include "libsample/image/regular_file.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

/* A file is this, and then the bytes. */
typedef struct {
	uint64_t key_hash;
	uint64_t size;
} Stamp;

static uint64_t hash_key(const char *key)
{
	return XXH3_64bits(key, strlen(key));
}

static GBytes *map_own_file(const char *path)
{
	int fd = regular_file_open(AT_FDCWD, path, O_NOFOLLOW, NULL);
	if (fd < 0)
		return NULL;
	struct stat status;
	bool is_private = fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
			  !(status.st_mode & (S_IRWXG | S_IRWXO));
	g_autoptr(GMappedFile) file =
		is_private ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
	close(fd);
	return file ? g_mapped_file_get_bytes(file) : NULL;
}

GBytes *private_cache_load(const char *directory, const char *name, const char *key)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autoptr(GBytes) bytes = map_own_file(path);
	size_t size = 0;
	const Stamp *stamp = bytes ? g_bytes_get_data(bytes, &size) : NULL;
	if (size < sizeof *stamp || stamp->key_hash != hash_key(key) ||
	    stamp->size != size - sizeof *stamp)
		return NULL;
	return g_bytes_new_from_bytes(bytes, sizeof *stamp, stamp->size);
}

/* Whether the directory is ours, or would be made in one that is. */
static bool is_ours(const char *directory)
{
	struct stat status;
	if (stat(directory, &status) == 0)
		return status.st_uid == geteuid();
	g_autofree char *parent = g_path_get_dirname(directory);
	return !g_str_equal(parent, directory) && is_ours(parent);
}

void private_cache_store(const char *directory, const char *name, const char *key, GBytes *bytes)
{
	if (!is_ours(directory) || g_mkdir_with_parents(directory, 0700) != 0)
		return;
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		return;
	/* g_file_set_contents() would wait for the disk, which a cache is not worth. */
	Stamp stamp = { hash_key(key), g_bytes_get_size(bytes) };
	struct iovec parts[] = { { &stamp, sizeof stamp },
				 { (void *)g_bytes_get_data(bytes, NULL), stamp.size } };
	bool written =
		writev(fd, parts, G_N_ELEMENTS(parts)) == (ssize_t)(sizeof stamp + stamp.size);
	if (close(fd) != 0 || !written || rename(draft, path) != 0)
		unlink(draft);
}
