/* A directory for one unit test, removed with all that is in it. */
#pragma once

#include <check.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>

typedef char Scratch;

static inline Scratch *scratch_new(void)
{
	return g_dir_make_tmp("tally-test-XXXXXX", NULL);
}

/* Makes the file's directories too. An old file is overwritten in place. `size` may be -1. */
static inline void scratch_write(const Scratch *scratch, const char *name, const void *bytes,
				 ssize_t size)
{
	g_autofree char *path = g_build_filename(scratch, name, NULL);
	g_autofree char *directory = g_path_get_dirname(path);
	g_mkdir_with_parents(directory, 0700);
	FILE *file = fopen(path, "we");
	ck_assert(fwrite(bytes, size < 0 ? strlen(bytes) : (size_t)size, 1, file) && !fclose(file));
}

static inline int scratch_open(const Scratch *scratch, const char *name, int flags)
{
	g_autofree char *path = g_build_filename(scratch, name, NULL);
	int fd = open(path, flags, 0600);
	ck_assert_int_ge(fd, 0);
	return fd;
}

static inline int scratch_remove(const char *path, G_GNUC_UNUSED const struct stat *status,
				 G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

static inline void scratch_free(Scratch *scratch)
{
	nftw(scratch, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
	g_free(scratch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)
