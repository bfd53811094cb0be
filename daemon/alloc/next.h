/* The functions that the program would call without this library. */
#pragma once

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define EXPORTED __attribute__((visibility("default")))

// clang-format off
#define LIBC_FUNCTIONS(X) \
	X(malloc) X(free) X(calloc) X(realloc) X(posix_memalign) X(aligned_alloc) \
	X(memalign) X(valloc) X(pvalloc) X(mmap) X(munmap) X(mremap)
// clang-format on

typedef struct {
#define MEMBER(name) __typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */
	LIBC_FUNCTIONS(MEMBER)
#undef MEMBER
} NextFunctions;

extern NextFunctions next;

/*
 * Fills in `next`. NEXT() calls it, since other libraries' constructors may allocate before ours.
 */
void next_find(void);
#define NEXT(name) (__builtin_expect(!next.name, false) ? (next_find(), next.name) : next.name)

/*
 * Finds a function that not every program has, or gives NULL. It allocates, and clears dlerror().
 */
void *next_optional(const char *name);

/* Whether this code belongs to the library that has malloc(), unless that is libc. */
bool next_is_allocator(const void *code);
