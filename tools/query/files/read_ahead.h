/* Loads the tables of a sample file on another thread, while those of earlier files are in use. */
#pragma once

#include "libsample/store/reader.h"

typedef struct ReadAhead ReadAhead;

/* Takes `reader`. Without `in_background`, the work is done when it is waited for. */
ReadAhead *read_ahead_start(Reader *reader, TimeRange range, ReadDetail detail, bool in_background);
void read_ahead_free(ReadAhead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadAhead, read_ahead_free)

/* What reader_load() gave. Call it once, and only then use the reader. */
const Tables *read_ahead_wait(ReadAhead *ahead, Reader **reader, GError **error);
