/* Asks the counters how many samples the kernel has dropped, and tells a collector. */
#pragma once

#include "daemon/record/counters.h"

typedef struct {
	const Counters *counters;
	Collector *collector;
	bool are_exact;	  /* each counter can be asked how many it lost, since Linux 6.0 */
	bool was_crowded; /* some ring has been over half full, so that it may have lost records */
	bool is_due;	  /* the kernel has told of a loss since the last report */
	uint64_t reported[HEADER_MAX_COUNTERS];
} Losses;

Losses losses_start(const Counters *counters, Collector *collector);

/*
 * Call it for a LOST record in a ring of samples. False if the counters cannot be asked, so that
 * the record's own count must be used.
 */
bool losses_note_record(Losses *losses);
/* Reports the losses of all kinds since the last report. */
void losses_report(Losses *losses, uint64_t time);
/* Reports only the samples whose BPF program the kernel skipped, which takes no system call. */
void losses_report_skipped(Losses *losses, uint64_t time);
