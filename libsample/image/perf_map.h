/*
 * A perf map: lines of START SIZE NAME, in hex, which a runtime adds to or writes anew while we
 * read. It has no times, so the last line for an address wins. Names stay in the file until asked
 * for.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

typedef struct PerfMap PerfMap;

/* Takes `fd`. */
PerfMap *perf_map_new(int fd);
void perf_map_free(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)

/* First reads what is new in the file. The name is valid until the next call. */
bool perf_map_find(PerfMap *map, uint64_t address, Function *function);
