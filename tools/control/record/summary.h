/* What `tally record` says when it is done. */
#pragma once

#include "daemon/collect/memory/allocations.h"
#include "daemon/record/recorder.h"
#include "tools/control/record/recording.h"
#include "tools/profile/coverage_notes.h"

typedef struct {
	unsigned runs;
	Coverage coverage;
	AllocTotals memory;
	uint64_t elapsed; /* ns */
	uint64_t bytes;
	const char *unwinder;
	GapList gaps;
	bool left_children;
	GPtrArray *notes; /* NULL before the first run */
} RecordSummary;

/* The times of one run, in ns. What is unknown is 0. */
typedef struct {
	uint64_t elapsed;
	bool followed; /* a command or processes were sampled, and not whole CPUs */
	uint64_t user, system;
	uint64_t waits; /* how often a command blocked */
} RunTimes;

void record_summary_add_run(RecordSummary *summary, const Recorder *recorder,
			    const WriterTotals *totals, const RunTimes *times);
/* Adds a note on the processes that a command left running, if any. */
void record_summary_note_children(RecordSummary *summary, const Recorder *recorder);

void record_summary_print(RecordSummary *summary, const Recording *recording);
void record_summary_clear(RecordSummary *summary);
