/* Gathers what a session's files say of their runs: facts, losses, and when sampling ran. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/builder.h"

typedef struct Runs Runs;

/* A run's own totals of time describe only a reading of `whole_runs`, not of a range. */
Runs *runs_new(Profile *profile, bool whole_runs);
void runs_free(Runs *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runs, runs_free)

/* Gives the number of the file's run. */
uint32_t runs_add_file(Runs *runs, const Header *header, const Tables *tables);

/* The CPU time that the samples of a file add up to, selected or not. */
void runs_add_sampled_time(Runs *runs, uint32_t run, uint64_t time);

/* Completes the profile's coverage and gaps. */
void runs_finish(Runs *runs);
