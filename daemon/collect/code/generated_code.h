/*
 * The code that one process generates as it runs, named by its perf map or its jitdump. Loaders do
 * the reading, one at a time. For the drain thread.
 */
#pragma once

#include "daemon/collect/code/generated_files.h"
#include "daemon/collect/code/load_context.h"
#include "daemon/collect/records.h"

/* Start it as { loading }. */
typedef struct {
	const LoadContext *load_context;
	GQueue sampled; /* those that have an image */
	GQueue ended;
} GeneratedCodes;

typedef struct GeneratedCode GeneratedCode;

/* Starts loaders on the names of all frames so far. */
void generated_codes_find_names(GeneratedCodes *codes);
/* For processes that ended before `time`: looks up names one last time, and closes the files. */
void generated_codes_close(GeneratedCodes *codes, uint64_t time);

/* `parent` is the generated code of the process that `pid` was forked from, or NULL. */
GeneratedCode *generated_code_new(GeneratedCodes *codes, uint32_t pid, const GeneratedCode *parent);
void generated_code_unref(GeneratedCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeneratedCode, generated_code_unref)

/* Call it as soon as the process has any such code: see code_origin_attach(). */
void generated_code_attach(GeneratedCode *code);
/* Its process has exited, or runs another program. */
void generated_code_end(GeneratedCode *code);

/* Whether a mapping of this path announces a jitdump (jit-PID.dump). */
bool generated_code_is_dump(const char *path);
void generated_code_add_dump(GeneratedCode *code, const MapRecord *dump);

/* Whether a perf map or a jitdump of its process has been found. */
bool generated_code_is_listed(const GeneratedCode *code);

/*
 * Whether frames sampled at `time` can be placed. False while it is worth waiting for a loader to
 * look for the perf map, or to read the jitdump up to that time, since a dump tells code apart by
 * time.
 */
bool generated_code_is_ready(GeneratedCode *code, uint64_t time);
/* Turns frames whose offsets are addresses into frames of its image, as the code was at `time`. */
void generated_code_place(GeneratedCode *code, MemoryKind kind, uint64_t time, Frame *frames,
			  size_t count);
