/* Lets a thread see samples at once, while another thread consumes them. It is not installed. */
#pragma once

#include "libevents/counter_set.h"

/* Has each sample on a CPU send SIGIO to a thread of this process. False with errno set. */
bool tally_counter_set_signal(const TallyCounterSet *set, int cpu, pid_t thread);

/* The ring that its samples on a CPU go to, its own or a shared one; NULL if there is none. */
const TallyRing *tally_counter_set_output(const TallyCounterSet *set, int cpu);

/* Where the next record will be written. */
uint64_t tally_ring_position(const TallyRing *ring);

/*
 * Copies the record at `*position`, consumed or not, to 64 KiB of `buffer`, and moves on. False
 * when there is none yet, or after skipping records that may have been overwritten.
 */
bool tally_ring_copy(const TallyRing *ring, uint64_t *position, void *buffer);
