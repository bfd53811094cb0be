/* What a MappedFile is made of. Only for mapped_file.c and mapped_file_open.c. */
#pragma once

#include "daemon/collect/code/known_file.h"
#include "daemon/collect/code/mapped_file.h"

/* The path under which anonymous memory is checked for a runtime's stubs. */
#define ARENA_PATH "//anon"

typedef enum {
	FILE_CLOSED,
	FILE_OPENING,
	FILE_OPEN,
	FILE_FAILED, /* later, or through another process, it may yet open */
	FILE_GENERATED,
	FILE_RUNTIME_STUBS,
} FileState;

/* Describes anonymous memory that may hold a copy of a file's code. */
typedef struct {
	uint64_t start, end, offset; /* of a mapping of that file, which may be gone */
	uint64_t base;		     /* once open, the address of offset 0 in the copy */
	unsigned remappings;
} CodeCopy;

struct MappedFile {
	MappedFiles *files;
	KnownFile *known;
	Binary *binary;
	CodeCopy *copy; /* NULL for a mapping of the file itself */
	MapTime time;
	uint64_t failed_at;
	uint32_t failed_tid;
	uint32_t references;
	uint8_t state, failure, attempts;
};

struct MappedFiles {
	Binaries *binaries;
	const HeldFiles *held;
	KnownFiles known;
	size_t searches;
};

/* What file_opener.h needs to reach the mapping's file. */
FileUse mapped_file_use(const Mapping *mapping, Mapper mapper);
/* Whether its binary is known, which an earlier search under the same name may settle. */
bool mapped_file_is_open(const Mapping *mapping);
