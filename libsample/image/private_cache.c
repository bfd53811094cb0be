#include "libsample/image/private_cache.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

char *private_cache_directory(void)
{
	g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "tally", NULL);
	return g_canonicalize_filename(path, NULL);
}

static bool has_trusted_owner(const struct stat *status)
{
	return status->st_uid == 0 || status->st_uid == geteuid();
}

static bool others_may_write(const struct stat *status)
{
	return status->st_mode & S_IWOTH ||
	       (status->st_mode & S_IWGRP && status->st_gid != getegid());
}

/* Checks each directory from the root down, before anything is made in it. */
static bool make_safe_path(const char *path, struct stat *status)
{
	g_autofree char *parent = g_path_get_dirname(path);
	if (!g_str_equal(parent, path) && !make_safe_path(parent, status))
		return false;
	bool exists = lstat(path, status) == 0 ||
		      ((mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, status) == 0);
	if (!exists || !has_trusted_owner(status) ||
	    (S_ISLNK(status->st_mode) && stat(path, status) != 0))
		return false;
	return S_ISDIR(status->st_mode) && has_trusted_owner(status) &&
	       (!others_may_write(status) || status->st_mode & S_ISVTX);
}

bool private_cache_prepare(const char *directory)
{
	struct stat status;
	return make_safe_path(directory, &status) && status.st_uid == geteuid() &&
	       !others_may_write(&status);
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

void private_cache_trim(const char *directory, uint64_t size, uint64_t step)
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
		total += (file->size + step - 1) / step * step;
		if (total > size)
			unlink(file->path);
	}
}
