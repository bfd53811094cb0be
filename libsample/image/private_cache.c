#include "libsample/image/private_cache.h"

#include "libsample/image/regular_file.h"

#include <fcntl.h>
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

bool private_cache_prepare(const char *directory)
{
	return is_ours(directory) && g_mkdir_with_parents(directory, 0700) == 0;
}

void private_cache_store(const char *directory, const char *name, const char *key, GBytes *bytes)
{
	if (!private_cache_prepare(directory))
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

typedef struct {
	const char *path;
	struct timespec changed;
	uint64_t size;
} CachedFile;

static int newest_first(const void *left, const void *right)
{
	struct timespec a = ((const CachedFile *)left)->changed;
	struct timespec b = ((const CachedFile *)right)->changed;
	if (a.tv_sec != b.tv_sec)
		return a.tv_sec > b.tv_sec ? -1 : 1;
	return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

void private_cache_trim(const char *directory, uint64_t size)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(CachedFile));
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		char *path = g_build_filename(directory, name, NULL);
		g_ptr_array_add(paths, path);
		struct stat status;
		if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
			continue;
		CachedFile file = { path, status.st_mtim, (uint64_t)status.st_size };
		g_array_append_val(files, file);
	}
	g_array_sort(files, newest_first);
	uint64_t total = 0;
	for (size_t i = 0; i < files->len; i++) {
		const CachedFile *file = &g_array_index(files, CachedFile, i);
		total += file->size;
		if (total > size)
			unlink(file->path);
	}
}
