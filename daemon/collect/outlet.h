/* A bounded queue to a writer on a thread of its own, so that a slow disk stalls no ring. */
#pragma once

#include "libsample/store/writer.h"

typedef struct Outlet Outlet;

/* With `at_once` there is no thread and no queue. */
Outlet *outlet_new(Writer *writer, bool at_once);
/* Waits until the writer has taken everything. */
void outlet_free(Outlet *outlet);

/*
 * Copies the sample. When the queue is full, it is stored as LOSS_QUEUE instead. A wait goes
 * through wait_reasons_apply().
 */
void outlet_add(Outlet *outlet, const Sample *sample);
/* Losses that come while the queue is full are summed. */
void outlet_add_loss(Outlet *outlet, const Loss *loss);

/* For live records. Each copies what it is given and adds host names, unless the queue is full. */
void outlet_add_vitals(Outlet *outlet, const VitalReading *reading);
void outlet_add_entry(Outlet *outlet, const LogEntry *entry);

/*
 * Calls `function` on the writer's thread, in its turn, with a copy of `size` bytes of `data`.
 * Calls may overfill the queue: ask outlet_is_full() before those that can be left out.
 */
typedef void OutletCall(Writer *writer, void *data);
void outlet_call(Outlet *outlet, OutletCall *function, const void *data, size_t size);
bool outlet_is_full(const Outlet *outlet);

/* Entries gather in blocks. This sends the one that is not yet full. */
void outlet_send(Outlet *outlet);
