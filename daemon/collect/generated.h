/*
 * The code that one process generates as it runs, named by its perf map or its jitdump. All of its
 * anonymous and memfd code is one image. These calls may wait for a disk, so none is for the drain
 * thread, but for the first and those that count references.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

typedef struct GeneratedCode GeneratedCode;

/* Touches no file. */
GeneratedCode *generated_code_new(const char *procfs, uint32_t pid);
GeneratedCode *generated_code_ref(GeneratedCode *code);
void generated_code_unref(GeneratedCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeneratedCode, generated_code_unref)

/* Kind IMAGE_JIT and path "[jit]": with no pid in it, two runs compare. */
ImageInfo generated_code_info(void);

/*
 * Call it early, while the process lives: it takes hold of the process's /tmp and notes its owner,
 * so that a map can be read later, even one written at exit in a namespace that is gone by then.
 */
void generated_code_attach(GeneratedCode *code);

/* In place of attaching, for a process of the past. Takes `fd`, its perf map, unless that is -1. */
void generated_code_use_map(GeneratedCode *code, int fd);

/* Whether a mapping of this path announces a jitdump (jit-PID.dump). Any thread. */
bool generated_code_is_dump(const char *path);
/* Takes `fd`, the mapped file. It is ignored unless it belongs to the process's owner. */
void generated_code_add_dump(GeneratedCode *code, int fd);

/*
 * The image offset for an address at a time (CLOCK_MONOTONIC, in ns): the address itself, with high
 * bits that tell apart the functions that a jitdump puts there one after another.
 */
uint64_t generated_code_offset(GeneratedCode *code, uint64_t address, uint64_t time);

/*
 * Runtimes write names late, some only at exit, so ask again at the end for offsets that had none.
 * The name is valid until the next call.
 */
bool generated_code_function(GeneratedCode *code, uint64_t offset, Function *function);
