/* The buffer that the kernel writes a counter's records to, read in place. */
#pragma once

#include "libevents/counter.h"

typedef struct TallyRing TallyRing;

/*
 * `bytes` is rounded up to a power of two, and to a page. With TALLY_ERROR_LOCKED_MEMORY, try
 * fewer. The counter must outlive its ring.
 */
TALLY_API TallyRing *tally_ring_open(const TallyCounter *counter, size_t bytes, TallyError *error);
TALLY_API void tally_ring_close(TallyRing *ring);

/* Sends another counter's records here too. It must have the same CPU and the same clock. */
TALLY_API bool tally_ring_add(TallyRing *ring, const TallyCounter *counter, TallyError *error);

/* To poll for POLLIN, which comes as the attr's wakeup_events or wakeup_watermark say. */
TALLY_API int tally_ring_fd(const TallyRing *ring);
TALLY_API size_t tally_ring_size(const TallyRing *ring);
/* Bytes written and not yet consumed. */
TALLY_API size_t tally_ring_unread(const TallyRing *ring);

/*
 * The oldest record, or NULL. It is whole and aligned to 8 bytes, and stays valid until it is
 * consumed. Only a record that wraps around the end of the ring is copied, and only once.
 */
TALLY_API const struct perf_event_header *tally_ring_peek(TallyRing *ring);

/*
 * Drops the record that tally_ring_peek() gave. Its space goes back to the kernel in batches of an
 * eighth of the ring, when a peek finds the ring empty, and on tally_ring_release().
 */
TALLY_API void tally_ring_consume(TallyRing *ring);
TALLY_API void tally_ring_release(TallyRing *ring);
