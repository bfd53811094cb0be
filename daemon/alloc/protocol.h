/*
 * How the preloaded library talks to the recorder. It puts a mark's fields in registers and writes
 * to a word that the recorder watches with a hardware breakpoint, so the kernel takes a sample.
 */
#pragma once

#include <stdint.h>

#define ALLOC_LIBRARY "libtally-alloc.so"

/*
 * The address of the watched page: the same in every process, and below where linkers put programs.
 */
#define MARK_PAGE 0x1f0000

/* The words of MARK_PAGE, by index. Each has a watchpoint of its own. */
typedef enum {
	WATCH_WITH_STACK,
	WATCH_PLAIN,
	WATCH_COUNT
} WatchedWord;

typedef enum {
	/*
	 * These are sent with a stack. They start at a number that a stray write is unlikely to
	 * come with.
	 */
	MARK_BLOCK = 0x7a11a10c,
	MARK_MAPPING,
	MARK_UNFOLLOWED, /* a block whose free will not be told */

	MARK_FREE,
	MARK_UNMAP, /* of any range, which may hold parts of several mappings */
	MARK_START, /* a program has loaded the library; `address` is a ProgramKind */
} MarkKind;

typedef enum {
	PROGRAM_FOLLOWED,
	PROGRAM_OWN_MALLOC,
	PROGRAM_GO,
} ProgramKind;

/* A mark travels in rax, rbx, rcx and rdx, or x0 to x3: perf's first four registers on both. */
typedef struct {
	uint64_t kind;
	uint64_t address, size;
	uint64_t weight; /* see below */
} Mark;

/* The low bits of a weight are bytes. The bits above say how many times thinning doubles them. */
#define MARK_BYTES_BITS 56
#define MARK_BYTES_MASK ((UINT64_C(1) << MARK_BYTES_BITS) - 1)

#define MARK_REGISTERS 0xf

/* Holds "ID:COOKIE" of a System V shared memory segment with a Pace. */
#define PACE_VARIABLE "TALLY_ALLOC_PACE"

/* Keeps all the processes together from making marks faster than the recorder reads them. */
typedef struct {
	uint64_t cookie;
	uint32_t room[WATCH_COUNT];   /* how many marks a ring surely holds */
	uint32_t unread[WATCH_COUNT]; /* each is a futex */
	uint32_t is_off;	      /* the recorder has stopped or is stuck, so nobody waits */
} Pace;
