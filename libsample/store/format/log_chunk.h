/* Log entries as a chunk. Each segment is one entry, which needs nothing else of its file. */
#pragma once

#include "libsample/store/format/chunk.h"
#include "libsample/store/logbook.h"

/* Nothing for an empty book. */
void log_chunk_put(Packer *packer, const Logbook *book);
/* Its strings point into the chunk. A kind that only a later version knows is LOG_STORED_KINDS. */
bool log_chunk_take(Cursors *in, LogEntry *entry);
