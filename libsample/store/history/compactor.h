/*
 * Makes the summaries that a session lacks, on a thread of its own. The session's Retention then
 * thins the past, where it would otherwise have dropped it.
 */
#pragma once

#include "libsample/store/session.h"

typedef struct Compactor Compactor;

/*
 * Receives the reason why a summary could not be made. It is called on the compactor's thread, once
 * for each cause.
 */
typedef void (*CompactorTell)(const char *message);

/* It wakes by itself whenever a writer of `session` ends a file. `session` must outlive it. */
Compactor *compactor_start(Session *session, CompactorTell tell);
/* Abandons the summary in hand, and waits for the thread. */
void compactor_stop(Compactor *compactor);
