/* A bounded queue to a writer on a thread of its own, so that a slow disk stalls no ring. */
#pragma once

#include "libsample/store/writer.h"

typedef struct WriterQueue WriterQueue;

/* With `at_once` there is no thread and no queue. */
WriterQueue *writer_queue_new(Writer *writer, bool at_once);
/* Waits until the writer has taken everything. */
void writer_queue_free(WriterQueue *queue);

/*
 * Copies the sample. When the queue is full, it is stored as LOSS_QUEUE instead. A wait goes
 * through wait_reasons_apply().
 */
void writer_queue_add(WriterQueue *queue, const Sample *sample);
/* Losses that come while the queue is full are summed. */
void writer_queue_add_loss(WriterQueue *queue, const Loss *loss);

/*
 * For live records only. Each copies its argument, and adds the host's names for the pods and
 * containers in it. It is dropped if the queue is full.
 */
void writer_queue_add_vitals(WriterQueue *queue, const VitalReading *reading);
void writer_queue_add_entry(WriterQueue *queue, const LogEntry *entry);

/*
 * Calls `function` on the writer's thread, in its turn, with a copy of `size` bytes of `data`.
 * Calls may overfill the queue: ask writer_queue_is_full() before those that can be left out.
 */
typedef void WriterQueueCall(Writer *writer, void *data);
void writer_queue_call(WriterQueue *queue, WriterQueueCall *function, const void *data,
		       size_t size);
/* Queues a copy of `note`. Like any call, it may overfill the queue. */
void writer_queue_add_note(WriterQueue *queue, const char *note);
bool writer_queue_is_full(const WriterQueue *queue);

/* Entries gather in blocks. This sends the one that is not yet full. */
void writer_queue_send(WriterQueue *queue);
