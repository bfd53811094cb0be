/* Lines of folded stacks: frames joined by semicolons, the outermost first, and then a count. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
	FOLDED_MAX_LINE = 16 << 20
};

typedef struct {
	char **frames; /* at least one; valid, and the caller's to change, until the next read */
	size_t depth;
	uint64_t count;
} FoldedStack;

typedef struct FoldedReader FoldedReader;

/* The file stays the caller's. It may be UTF-16 if it starts with a byte order mark. */
FoldedReader *folded_reader_new(FILE *file);
void folded_reader_free(FoldedReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FoldedReader, folded_reader_free)

/* Skips blank lines and comments. False at the end, or with an error that names the line. */
bool folded_reader_next(FoldedReader *reader, FoldedStack *stack, GError **error);
