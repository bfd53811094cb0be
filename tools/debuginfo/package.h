/* Which of this machine's Debian packages a file belongs to, and which has its debug info. */
#pragma once

#include "libsample/image/image_info.h"

/*
 * Each gives a package's name, to be freed, or NULL. `root` is "/", but for tests. The first gives
 * none when the file at the image's path is another build, as it may be for a container's.
 */
char *package_owning(const char *root, const ImageInfo *image);

/* Only one that is known to exist: -dbgsym ones are in an archive that few machines have. */
char *package_with_symbols(const char *root, const char *package);
