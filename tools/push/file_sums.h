/* One sample file as the server takes it. It follows a growing file without decoding it again. */
#pragma once

#include "tools/push/minute_rows.h"

typedef struct {
	Reader *reader;
	const Tables *tables;
	ContentIds ids;
	MinuteRows rows;
} FileSums;

/* Owns `reader` from now on, which must be freshly opened. Nothing is read yet. */
FileSums *file_sums_new(Reader *reader);
void file_sums_free(FileSums *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileSums, file_sums_free)

/* Whether `reader` has the same file open. */
bool file_sums_is_of(const FileSums *file, const Reader *reader);

/* Reads to the file's present end. Its first `sent_rows` rows are not new. */
bool file_sums_update(FileSums *file, uint64_t sent_rows, GError **error);
