/* What fuzz targets share: libFuzzer's entry point, and its input as a string or as a file. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, for g_free(). */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return g_strndup((const char *)data, size);
}

/* A file in memory that holds the input: g_auto(FuzzFile) file = fuzz_file(data, size); */
typedef struct {
	int fd; /* at offset 0 */
	char path[32];
} FuzzFile;

static inline FuzzFile fuzz_file(const uint8_t *data, size_t size)
{
	FuzzFile file = { .fd = memfd_create("input", MFD_CLOEXEC) };
	if (file.fd < 0 || pwrite(file.fd, data, size, 0) != (ssize_t)size)
		g_error("cannot hold the input in a file");
	g_snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
	return file;
}

static inline void fuzz_file_close(FuzzFile *file)
{
	close(file->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FuzzFile, fuzz_file_close)
