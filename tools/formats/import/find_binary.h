/* Finds on this machine the very build of a binary that another profiler recorded. */
#pragma once

#include "libsample/image/elf_file.h"
#include "tools/formats/import/import.h"

/* The first of identity, mtime and inode that is known tells which build it was. */
typedef struct {
	const char *path;
	uint64_t offset; /* of some mapping of it */
	Identity identity;
	int64_t mtime;
	uint64_t inode;
	int64_t recorded_by; /* with the inode: a file written after this time is another */
} RecordedBinary;

/*
 * Looks under the sysroot, in the symbol paths, at the recorded path and in perf's cache. NULL if
 * none has that build.
 */
ElfFile *find_binary(const ImportOptions *options, const RecordedBinary *binary);

/* Where perf keeps its copy of a build's "elf", "vdso" or "kallsyms", which need not exist. */
char *perf_cache_path(const Identity *identity, const char *kind);

/* Whether two build-ids are equal, allowing for the zeros that older perfs pad a short one with. */
bool is_recorded_build(const Identity *recorded, const Identity *found);

/*
 * Adds one note for all binaries that were not found. `paths` is a set of strings, and `told_by`
 * names what builds were told apart by, such as "build-id".
 */
void note_missing_binaries(Import *import, GHashTable *paths, const char *told_by);
