/*
 * Copies of the user's own sampled binaries and sources, so that a recording can still be read
 * after a rebuild. They lie in the user's cache directory, and the least recently recorded go
 * first.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

/* Whether the path is where a distribution's packages go. */
bool path_is_of_system(const char *path);

/* Where a copy would be, to be freed; NULL for an image that cannot have one. */
char *kept_build_path(const ImageInfo *image, const char *suffix);

/* The same for a source file, by the path that the image's debug info gives. */
char *kept_source_path(const ImageInfo *image, const char *source);

typedef struct {
	const ImageInfo *image;
	GArray *offsets; /* of uint64_t: the places whose source files are worth keeping */
} SampledBuild;

/*
 * Copies these builds into the cache. What cannot be copied is left out: it fails only for a wrong
 * TALLY_BUILD_CACHE_SIZE.
 */
bool kept_builds_add(const SampledBuild *builds, size_t count, GError **error);
