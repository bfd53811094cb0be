/*
 * Finds the image that holds an address of the running kernel. It never waits for a disk. For one
 * thread at a time.
 */
#pragma once

#include "libsample/image/kernel_image.h"

typedef struct KernelMap KernelMap;

typedef struct {
	const char *procfs; /* "/proc" */
	const char *sysfs;  /* "/sys" */
	const char *cache;  /* a directory to keep symbols in, made when needed; NULL for none */
	/* Makes the caller's own object for an image, once. That object owns `image`. */
	void *(*wrap)(KernelImage *image);
	/* Frees such an object, when its code is unloaded or the map is freed. */
	GDestroyNotify release;
} KernelMapOptions;

/* Reads nothing until the first lookup. */
KernelMap *kernel_map_new(const KernelMapOptions *options);
void kernel_map_free(KernelMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelMap, kernel_map_free)

/*
 * What `wrap` made for the image at `address`, valid until the next call on the map. Code that has
 * no owner, and all code when the kernel hides its addresses, is offset 0 of one image.
 */
void *kernel_map_find(KernelMap *map, uint64_t address, uint64_t *offset);

/* Whether the kernel keeps its addresses from us (kptr_restrict), so that nothing has a name. */
bool kernel_map_is_hidden(KernelMap *map);

/* For PERF_RECORD_KSYMBOL. Programs that were loaded earlier are found without being told. */
void kernel_map_add_symbol(KernelMap *map, uint64_t address, uint64_t size, const char *name);
void kernel_map_remove_symbol(KernelMap *map, uint64_t address);

/*
 * The kernel sends no record when a module comes or goes, so call this about once a second. It is
 * cheap: the list is read again only when an address outside the kernel proper is next looked up.
 */
void kernel_map_expire(KernelMap *map);
