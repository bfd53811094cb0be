/*
 * The functions that traces have described, by fingerprint, for all processes together. When the
 * cache is full it starts afresh and has them described again. It keeps the previous generation,
 * for traces that are still on their way.
 */
#pragma once

#include "daemon/runtimes/function_list.h"
#include "daemon/runtimes/trace.h"
#include "libsample/store/sample.h"

typedef struct FunctionCache FunctionCache;

/* Makes an image whose names are those of `list`. The image owns the list. */
typedef Image *WrapFunctions(const ImageInfo *info, FunctionList *list);

/*
 * It raises the epoch of `keys`, which must outlive it. It holds about `limit` bytes, and takes no
 * new function while the names in its images, wherever those are held, take more than that.
 */
FunctionCache *function_cache_new(TraceKeys *keys, WrapFunctions *wrap, size_t limit);
void function_cache_free(FunctionCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionCache, function_cache_free)

/*
 * Takes in the functions that a trace describes, and gives a copy of the trace without those
 * descriptions. NULL if the bytes are not a trace.
 */
GBytes *function_cache_learn(FunctionCache *cache, const void *trace, size_t size);

/*
 * The frame for a TRACE_FRAME or TRACE_STUB entry, at offset 0 if its function is not known. It is
 * valid until the cache next changes.
 */
Frame function_cache_frame(FunctionCache *cache, RuntimeId runtime, const TraceEntry *entry);

/* Asks again for functions that were missed. Call it about once a second. */
void function_cache_tidy(FunctionCache *cache);

size_t function_cache_bytes(const FunctionCache *cache);
/* Drops all functions. */
void function_cache_evict(FunctionCache *cache);
