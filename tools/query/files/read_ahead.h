/* Loads the tables of a sample file on another thread, while those of earlier files are in use. */
#pragma once

#include "libsample/store/reader.h"

typedef struct ReadAhead ReadAhead;

/* Owns `reader` from now on. Without `in_background`, the loading is done in read_ahead_wait(). */
ReadAhead *read_ahead_start(Reader *reader, TimeRange range, ReadDetail detail, bool in_background);
void read_ahead_free(ReadAhead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadAhead, read_ahead_free)

/*
 * Returns what reader_load() gave, and lends the reader, which may be used only from now on. Call
 * it once.
 */
const Tables *read_ahead_wait(ReadAhead *ahead, Reader **reader, GError **error);
