/*
 * Numbered pieces that take long to make, kept between runs in one file of a private cache. A piece
 * is copied and checked each time that it is read, so whatever happens to the file can only make
 * one go missing. Several processes may share the file. All of this may block; one thread at a
 * time.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What the files of one directory may take together. Those used longest ago are removed. */
#define CACHE_FILES_SIZE ((uint64_t)256 << 20)

typedef struct CacheFile CacheFile;

/*
 * `key` must name all that the pieces are made from. The stamp of this program's own file and the
 * boot id, read under `procfs`, are added to it. NULL if either is unknown, or the directory is not
 * private.
 */
CacheFile *cache_file_new(const char *directory, const char *procfs, const char *key);
void cache_file_free(CacheFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheFile, cache_file_free)

/* NULL when it is not there. */
GBytes *cache_file_read(CacheFile *file, uint64_t number);
/* Does nothing if it has that number already, or there is no room. */
void cache_file_add(CacheFile *file, uint64_t number, const void *bytes, size_t size);
/* The numbers, as uint64_t, of the pieces that were added first and take at most `size` bytes. */
GArray *cache_file_list(CacheFile *file, size_t size);

/*
 * Reading, adding and listing open the file. This closes it again, so that the next of those calls
 * sees what other processes have added.
 */
void cache_file_close(CacheFile *file);

/* The heap that it takes, in bytes. */
size_t cache_file_memory(const CacheFile *file);
