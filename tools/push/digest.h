/* One sample file as the server takes it. It follows a growing file without decoding it again. */
#pragma once

#include "tools/push/minute_rows.h"

typedef struct {
	Reader *reader;
	const Tables *tables;
	ContentIds ids;
	MinuteRows rows;
} Digest;

/* Takes `reader`, which is freshly opened. Nothing is read yet. */
Digest *digest_new(Reader *reader);
void digest_free(Digest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_free)

/* Whether `reader` has the same file open. */
bool digest_is_of(const Digest *digest, const Reader *reader);

/* Reads to the file's present end. Its first `sent_rows` rows are not new. */
bool digest_update(Digest *digest, uint64_t sent_rows, GError **error);
