/*
 * Copies of the user's own sampled binaries, so that a recording still has lines and code after a
 * rebuild. They lie in the user's cache directory, and the least recently recorded go first.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

/* Whether the path is where a distribution's packages go. */
bool path_is_of_system(const char *path);

/* Where a copy would be, to be freed; NULL for an image that cannot have one. */
char *kept_build_path(const ImageInfo *image, const char *suffix);

/*
 * `images` holds ImageInfo pointers. What cannot be copied is left out: it fails only for a wrong
 * TALLY_BUILD_CACHE_SIZE.
 */
bool kept_builds_add(const GPtrArray *images, GError **error);
