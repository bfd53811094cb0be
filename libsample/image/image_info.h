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
	/* Executable memory that nothing describes: offsets are from `start`. */
	IMAGE_ANONYMOUS = 4,
	IMAGE_JIT = 5,	   /* one process's generated code, named by a perf map or a jitdump */
	IMAGE_NAMES = 6,   /* no code: each offset stands for one name, as in imported stacks */
	IMAGE_RUNTIME = 7, /* a language's functions: an offset is a function's start plus a line */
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
	NAMES_RUNTIME = 12,
	NAMES_GNAT = 13, /* any table of symbols, where the name is Ada's */
} NameSource;

/* Why code has no name. Add new values at the end. */
typedef enum {
	UNNAMED_UNKNOWN = 0,	    /* also for code that has a name */
	UNNAMED_NO_SYMBOL = 1,	    /* its file was read, and no symbol covers it */
	UNNAMED_NOT_FOUND = 2,	    /* its file was gone, with the process, before it was opened */
	UNNAMED_NO_PERMISSION = 3,  /* its file may not be read */
	UNNAMED_NO_DESCRIPTORS = 4, /* the limit on open files was reached */
	UNNAMED_FILE_SLOW = 5,	    /* its file system did not answer in time */
	UNNAMED_FILE_CHANGED = 6,   /* its file was written to after it was mapped */
	UNNAMED_UNVERIFIED = 7,	    /* nothing proved that the file at its path is the one mapped */
	UNNAMED_NOT_ELF = 8,	    /* its file is no ELF that can be read */
	UNNAMED_NO_MAP = 9,	    /* generated code with no perf map or jitdump */
	UNNAMED_NOT_IN_MAP = 10,    /* generated code that its map or dump does not list */
	UNNAMED_OVER_LIMIT = 11,    /* its file or map lists more functions than are read */
	UNNAMED_KERNEL_HIDDEN = 12, /* kallsyms hides addresses from this user */
	UNNAMED_READ_FAILED = 13,   /* its file gave another error */
	UNNAMED_FOREIGN_MAP = 14,   /* generated code whose perf map belongs to another user */
	UNNAMED_REASON_COUNT
} UnnamedReason;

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
	/* Untrusted bytes. It is "[kernel]", "[vdso]" or the like where there is no file. */
	const char *path;
	Identity identity;
	uint16_t machine; /* EM_*, or 0 when unknown */
	int64_t mtime;	  /* epoch seconds, or 0 when unknown */
	uint64_t size;
	uint64_t embedded_offset; /* where the ELF starts inside `path` */
	uint64_t start, end;	  /* of anonymous memory */
	size_t segment_count;
	Segment segments[IMAGE_MAX_SEGMENTS];
	/* It is an interpreter, whose code is charged to the runtime frame outside it. */
	bool holds_runtime;
} ImageInfo;

/* The offsets [start, start + size) of an image. */
typedef struct {
	uint64_t start;
	uint64_t size;
	/* As in the binary, so still mangled. NULL when only the range is known. */
	const char *name;
	NameSource source;
	UnnamedReason unnamed;
	const char *file;    /* in IMAGE_RUNTIME, its source file; else NULL */
	uint32_t first_line; /* likewise; 0 when unknown */
} Function;
