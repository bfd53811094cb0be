/* Which of this machine's Debian packages a file belongs to, and which has its debug info. */
#pragma once

#include "libsample/image/image_info.h"

/*
 * Each gives a package's name, to be freed, or NULL. `root` is "/", except in tests.
 * package_owning() gives NULL when the file at the image's path is another build, as it may be for
 * an image in a container.
 */
char *package_owning(const char *root, const ImageInfo *image);

/*
 * The package with the debug symbols of `package`, but only if it is known to exist: -dbgsym
 * packages are in an archive that few machines have set up.
 */
char *package_with_symbols(const char *root, const char *package);
