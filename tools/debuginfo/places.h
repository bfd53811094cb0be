/* The paths at which an image's files may be, likeliest first. The caller frees each array. */
#pragma once

#include "libsample/image/image_info.h"
#include "tools/debuginfo/options.h"

GPtrArray *places_of_binary(const DebugOptions *options, const ImageInfo *image);

/* `link` is the name in the binary's .gnu_debuglink, or NULL. */
GPtrArray *places_of_debug_file(const DebugOptions *options, const ImageInfo *image,
				const char *link);

/* The paths for the .dwp file that goes with the debug file at `from`. */
GPtrArray *places_of_dwp(const DebugOptions *options, const ImageInfo *image, const char *from);

/* `link` is the path in the .gnu_debugaltlink of the debug file at `from`. */
GPtrArray *places_of_shared_file(const DebugOptions *options, const Identity *build_id,
				 const char *from, const char *link);
