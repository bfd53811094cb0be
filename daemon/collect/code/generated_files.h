/*
 * The loader's side of a process's generated code: its perf map and jitdump, and those of the
 * processes that it was forked from. For one thread at a time.
 */
#pragma once

#include "daemon/collect/code/code_origin.h"
#include "daemon/collect/code/found_names.h"
#include "daemon/collect/machine.h"
#include "libsample/image/jitdump.h"

typedef struct GeneratedFiles GeneratedFiles;

/* Only code in memory that a fork passed on may be named by an ancestor's files. */
typedef enum {
	MEMORY_OWN,
	MEMORY_INHERITED,
	MEMORY_KINDS
} MemoryKind;

/* These touch no file. */

/* Takes a reference to `origin`. `replay` may be NULL. */
GeneratedFiles *generated_files_new(CodeOrigin *origin, const Replay *replay);
/* The process's own dump, as far as it has been read. NULL if it has none. */
Jitdump *generated_files_dump(const GeneratedFiles *files);
/* Whether the process's own perf map is open. */
bool generated_files_have_map(const GeneratedFiles *files);
/* The heap that generated_files_drop_indexes() would free, in bytes. */
size_t generated_files_memory(const GeneratedFiles *files);

/* These may block. */

void generated_files_free(GeneratedFiles *files);
void generated_files_read_dump(GeneratedFiles *files);
/* Opens the process's own perf map, if it has one, and reads nothing of it. */
void generated_files_find_map(GeneratedFiles *files);
/* Closes the files. Keys that the dump made mean nothing after this. */
void generated_files_drop_indexes(GeneratedFiles *files);

/*
 * Answers what has been asked of `names`, any of which may be NULL. Runtimes write names late and
 * reuse addresses, so earlier answers are given again. True if that replaced a name.
 */
bool generated_files_find_names(GeneratedFiles *files, FoundNames *names[MEMORY_KINDS]);
