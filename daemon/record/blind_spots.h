/* What counters that follow threads are known to miss, as told by forks, execs and exits. */
#pragma once

#include "daemon/collect/records.h"
#include "daemon/record/plan.h"

typedef struct BlindSpots BlindSpots;

/* `plan` must outlive it. */
BlindSpots *blind_spots_new(const Plan *plan);
void blind_spots_free(BlindSpots *spots);

/*
 * Takes each side-band record, in order. False for one that misleads: the exit that the kernel
 * reports of a thread that it merely stops following, when its other records will go on.
 */
bool blind_spots_follow(BlindSpots *spots, uint32_t type, const SideRecord *record);
/* Records up to `time` may have been lost. */
void blind_spots_doubt(BlindSpots *spots, uint64_t time);

/* Adds sentences from g_malloc(). `timed` is the CPU time that the timer's samples add up to. */
void blind_spots_describe(const BlindSpots *spots, uint64_t timed, GPtrArray *notes);
