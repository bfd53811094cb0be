/* What counters that follow threads are known to miss, as told by forks, execs and exits. */
#pragma once

#include "daemon/collect/records.h"
#include "daemon/record/plan.h"

typedef struct BlindSpots BlindSpots;

/* `plan` must outlive it. */
BlindSpots *blind_spots_new(const Plan *plan);
void blind_spots_free(BlindSpots *spots);

/*
 * Takes each side-band record, in order. False for a record that must be dropped: the kernel
 * reports an exit when it merely stops following a thread, which misleads if other counters still
 * see that thread.
 */
bool blind_spots_follow(BlindSpots *spots, uint32_t type, const SideRecord *record);
/* Records up to `time` may have been lost. */
void blind_spots_doubt(BlindSpots *spots, uint64_t time);

/* Adds sentences from g_malloc(). `timed` is the CPU time that the timer's samples add up to. */
void blind_spots_describe(const BlindSpots *spots, uint64_t timed, GPtrArray *notes);
