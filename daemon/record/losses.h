/* Asks the counters how many samples the kernel has dropped, and tells a collector. */
#pragma once

#include "daemon/record/counters.h"

typedef struct {
	const Counters *counters;
	Collector *collector;
	bool are_exact;	  /* each counter can be asked for its own, since Linux 6.0 */
	bool was_crowded; /* some ring has been over half full, so that it may have lost records */
	bool is_due;	  /* the kernel has told of a loss since the last report */
	uint64_t reported[HEADER_MAX_COUNTERS];
} Losses;

Losses losses_start(const Counters *counters, Collector *collector);

/* For a LOST record in a ring of samples. False if its own count is all there is to go by. */
bool losses_note_record(Losses *losses);
/* Those of all kinds that are new. */
void losses_report(Losses *losses, uint64_t time);
/* Only those that went without their BPF program, which takes no system call. */
void losses_report_skipped(Losses *losses, uint64_t time);
