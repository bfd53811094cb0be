/* Sends marks to the recorder. Each function is safe in a signal handler, and keeps errno. */
#pragma once

#include "daemon/alloc/protocol.h"

/* Until this has been called, marks are dropped. */
void marks_map_page(void);
/* Until this has been called, marks are sent without waiting for the recorder. */
void marks_join_pace(void);

void mark_send(WatchedWord word, Mark mark);
