/* Downloads from the servers in DEBUGINFOD_URLS, through elfutils' client and into its cache. */
#pragma once

#include "libsample/image/image_info.h"
#include "tools/debuginfo/options.h"

typedef struct Debuginfod Debuginfod;

/*
 * NULL when no server is set. All downloads share a time limit: DEBUGINFOD_MAXTIME seconds, or 30.
 */
Debuginfod *debuginfod_new(DownloadProgress progress);
void debuginfod_free(Debuginfod *servers);

/*
 * The path of the file in the cache, to be freed. NULL with no error when the servers do not have
 * the file.
 */
char *debuginfod_fetch(Debuginfod *servers, const Identity *build_id, bool debug, GError **error);
