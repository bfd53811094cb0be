/* Gathers what a session's files say of their runs: facts, losses, and when sampling ran. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/builder.h"

typedef struct Runs Runs;

/* A run's own totals of time describe only a reading of `whole_runs`, not of a range. */
Runs *runs_new(Profile *profile, bool whole_runs);
void runs_free(Runs *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runs, runs_free)

/* The number of a file's run. They count from 0, in the order that they are first met. */
uint32_t runs_number(Runs *runs, const Header *header);

/* A copy of what one file's tables say besides its samples. */
typedef struct RunNotes RunNotes;

/* `sampled_time` is the CPU time that its samples add up to, selected or not. */
RunNotes *run_notes_new(const Tables *tables, uint64_t sampled_time);
void run_notes_free(RunNotes *notes);

/* Give it the files oldest first. */
void runs_add_file(Runs *runs, const Header *header, const RunNotes *notes);

/* Completes the profile's coverage and gaps. */
void runs_finish(Runs *runs);
