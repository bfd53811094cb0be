/*
 * One file that holds sample files and what names their code. Nothing in it is trusted: no member's
 * key is ever used as a path.
 */
#pragma once

#include "libsample/store/reader.h"

#include <stdio.h>

/* Set in a run that was written again with only some of its samples. */
#define FACT_SELECTED_FROM "selected-from"

/* These values are stored. doc/format.md gives the key of each kind. */
typedef enum {
	MEMBER_END = 0,
	MEMBER_SAMPLES = 1,
	MEMBER_NAMES = 2,
	MEMBER_BINARY = 3,
	MEMBER_DEBUG_FILE = 4,
} MemberKind;

/* Write the start, any members, and the end. The caller checks `out` for errors. */
void archive_write_start(FILE *out);
void archive_write_member(FILE *out, MemberKind kind, const char *key, GBytes *content);
void archive_write_end(FILE *out);

typedef struct Archive Archive;

/* Fails if the archive is cut short. An Archive may be used from several threads. */
Archive *archive_open(const char *path, GError **error);
void archive_free(Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

size_t archive_sample_file_count(const Archive *archive);
/* The archive must outlive the reader. */
Reader *archive_open_sample_file(const Archive *archive, size_t index, GError **error);

/*
 * Unpacks a member into memory, and returns a descriptor for the caller to close. -1 with no error
 * when there is no such member.
 */
int archive_extract(const Archive *archive, MemberKind kind, const char *key, GError **error);
