/* A session or an archive as a source. */
#pragma once

#include "tools/debuginfo/options.h"
#include "tools/query/source.h"

QuerySource *local_source_open(const char *path, const DebugOptions *debug, GError **error);
