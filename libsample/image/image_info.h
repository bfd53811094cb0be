/* Plain facts about an image, the code that samples point into, and about its functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values of these enums are stored in sample files. */
typedef enum {
	IMAGE_USER = 0,	  /* offsets are file offsets, from the start of the ELF */
	IMAGE_KERNEL = 1, /* offsets are from _stext, so that no kernel address is stored */
	IMAGE_MODULE = 2, /* a module or BPF program: offsets are from its lowest address */
	IMAGE_VDSO = 3,	  /* as IMAGE_USER */
	IMAGE_ANONYMOUS =
		4,	 /* executable memory that nothing describes: offsets are from `start` */
	IMAGE_JIT = 5,	 /* one process's generated code, named by a perf map or a jitdump */
	IMAGE_NAMES = 6, /* no code: each offset stands for one name, as in imported stacks */
} ImageKind;

typedef enum {
	NAMES_NONE = 0,
	NAMES_UNWIND_ENTRY = 1, /* only the range is known */
	NAMES_SYMTAB = 2,
	NAMES_DYNSYM = 3,
	NAMES_PLT = 4,
	NAMES_MINI_DEBUG_INFO = 5,
	NAMES_GO_TABLE = 6,
	NAMES_KALLSYMS = 7,
	NAMES_PERF_MAP = 8,
	NAMES_JITDUMP = 9,
	NAMES_DEBUG_FILE = 10,
	NAMES_IMPORTED = 11,
} NameSource;

enum {
	IDENTITY_MAX_SIZE = 64,
	IMAGE_MAX_SEGMENTS = 16
};

typedef enum {
	IDENTITY_NONE = 0,
	IDENTITY_BUILD_ID = 1,
	IDENTITY_CONTENT_HASH = 2,
} IdentityKind;

/* What tells one build from another. The path is only a label. */
typedef struct {
	IdentityKind kind;
	uint8_t size;
	uint8_t bytes[IDENTITY_MAX_SIZE];
} Identity;

/* An executable PT_LOAD, which turns file offsets into the addresses that debug info uses. */
typedef struct {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
} Segment;

typedef struct {
	ImageKind kind;
	const char *path; /* untrusted bytes; "[kernel]", "[vdso]" and the like where there is no
			     file */
	Identity identity;
	uint16_t machine; /* EM_*, or 0 when unknown */
	int64_t mtime;	  /* epoch seconds, or 0 when unknown */
	uint64_t size;
	uint64_t embedded_offset; /* where the ELF starts inside `path` */
	uint64_t start, end;	  /* of anonymous memory */
	size_t segment_count;
	Segment segments[IMAGE_MAX_SEGMENTS];
} ImageInfo;

/* The offsets [start, start + size) of an image. */
typedef struct {
	uint64_t start;
	uint64_t size;
	const char
		*name; /* as in the binary, so still mangled; NULL when only the range is known */
	NameSource source;
} Function;
