/* What `tally record` says when it is done. */
#pragma once

#include "daemon/collect/memory/allocations.h"
#include "daemon/record/recorder.h"
#include "tools/control/record/recording.h"
#include "tools/profile/unseen.h"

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
} Summary;

/* Of one run, in ns. What is unknown is 0. */
typedef struct {
	uint64_t elapsed;
	bool followed; /* a command or processes, whose CPU times these are: */
	uint64_t user, system;
	uint64_t waits; /* how often a command blocked */
} RunTimes;

void summary_add_run(Summary *summary, const Recorder *recorder, const WriterTotals *totals,
		     const RunTimes *times);
/* Tells of the processes that a command left behind, if any. */
void summary_note_children(Summary *summary, const Recorder *recorder);

void summary_print(Summary *summary, const Recording *recording);
void summary_clear(Summary *summary);
