/*
 * A perf map: lines of START SIZE NAME, in hex, which a runtime adds to or writes anew while we
 * read. It has no times, so the last line for an address wins. Names stay in the file until they
 * are asked for.
 */
#pragma once

#include "libsample/image/image_info.h"
#include "libsample/image/range_index.h"

typedef struct PerfMap PerfMap;

/* Owns `fd` from now on, and closes it. */
PerfMap *perf_map_new(int fd);
void perf_map_free(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)

/*
 * Reads what is new in the file, and returns whether the file had changed. Lookups until the next
 * call must be among `wanted`: of a large map, only the lines that cover one of those are kept.
 */
bool perf_map_update(PerfMap *map, Addresses wanted);

/* The name is valid until the next call. */
bool perf_map_find(PerfMap *map, uint64_t address, Function *function);
/* Likewise, but only where no other code was ever listed. */
bool perf_map_find_only(PerfMap *map, uint64_t address, Function *function);

/* Whether it is too large to be read, so that nothing is found. */
bool perf_map_is_over_limit(const PerfMap *map);
/* The heap that it takes, in bytes. */
size_t perf_map_memory(const PerfMap *map);
