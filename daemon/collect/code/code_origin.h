/*
 * A process that generates code, as the place where its perf map and its jitdump are found. Its
 * forked children share it, and it may outlive the process. Any thread may use it. All calls but
 * code_origin_new() and code_origin_ref() may block.
 */
#pragma once

#include "daemon/collect/code/file_stamp.h"
#include "libsample/image/image_info.h"

typedef struct CodeOrigin CodeOrigin;

/* Takes a reference to `parent`: the process that it was forked from, or NULL. */
CodeOrigin *code_origin_new(const char *procfs, uint32_t pid, CodeOrigin *parent);
CodeOrigin *code_origin_ref(CodeOrigin *origin);
void code_origin_unref(CodeOrigin *origin);

CodeOrigin *code_origin_parent(const CodeOrigin *origin);
uint32_t code_origin_pid(const CodeOrigin *origin);

/*
 * Call it early, while the process lives: it takes hold of the process's /tmp and notes its owner,
 * so that a map can be read later, even one written at exit in a namespace that is gone by then.
 */
void code_origin_attach(CodeOrigin *origin);

/* Owns `fd`, its jitdump, from now on. It is ignored unless it belongs to the process's owner. */
void code_origin_add_dump(CodeOrigin *origin, int fd);
/* A new descriptor of its jitdump, or -1. */
int code_origin_open_dump(const CodeOrigin *origin);

/*
 * A new descriptor of its perf map. -1 if there is no usable one, and `why` has the reason; also -1
 * if the map is still the file `known`, and then `why` is UNNAMED_UNKNOWN.
 */
int code_origin_open_map(const CodeOrigin *origin, const FileStamp *known, UnnamedReason *why);

/* Whether both processes are alive, and have different bytes at the start of that range. */
bool code_origins_differ(const CodeOrigin *a, const CodeOrigin *b, uint64_t address, uint64_t size);
