/* Takes the records out of the rings, in order, and feeds a collector those that are in scope. */
#pragma once

#include "daemon/record/sampler.h"

typedef struct RingReader RingReader;

/* Both must outlive it. */
RingReader *ring_reader_new(const Sampler *sampler, Collector *collector);
void ring_reader_free(RingReader *reader);

/* Call it whenever counters have been reopened. */
void ring_reader_index(RingReader *reader);

/* Each polls as readable when some ring of its kind should be drained. */
int ring_reader_side_band_fd(const RingReader *reader);
int ring_reader_samples_fd(const RingReader *reader);

/* Feeds all records older than `time`. */
void ring_reader_drain(RingReader *reader, uint64_t time);
/* The time of the newest record so far, or 0. */
uint64_t ring_reader_latest(const RingReader *reader);
/* Likewise, of the newest exec or mapping of code. */
uint64_t ring_reader_latest_new_code(const RingReader *reader);
/* The kernel tells of a loss only with the next record that fits, if at all. This asks it now. */
void ring_reader_report_losses(RingReader *reader, uint64_t time);
/* About once a second, with the time that was last drained to. */
void ring_reader_tidy(RingReader *reader, uint64_t time);

/* Adds sentences from g_malloc() on what the records so far show to be missing. */
void ring_reader_describe(const RingReader *reader, GPtrArray *notes);
