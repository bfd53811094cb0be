/*
 * Answers the clients that asked for a flush, once it is done. One flush runs at a time, and all
 * who ask meanwhile share the next, so neither many readers nor a stuck disk can pile up work.
 */
#pragma once

#include "daemon/record/recorder.h"

typedef struct Flusher Flusher;

Flusher *flusher_new(GError **error);
/*
 * Frees it, once the recorder has stopped. Clients that still wait are told `outcome`, or "ok" if
 * that is NULL.
 */
void flusher_finish(Flusher *flusher, const GError *outcome);

/* Polls as readable when a flush is done. */
int flusher_fd(const Flusher *flusher);
void flusher_add(Flusher *flusher, int client, bool sync);
/* Answers for a flush that is done, and starts the next if anyone waits. */
void flusher_advance(Flusher *flusher, Recorder *recorder);
