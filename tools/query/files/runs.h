/* Gathers what a session's files say of their runs: facts, losses, and when sampling ran. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/builder.h"

typedef struct Runs Runs;

/*
 * `whole_runs` says that no range of time was selected. Only then are the runs' own totals of time
 * used.
 */
Runs *runs_new(Profile *profile, bool whole_runs);
void runs_free(Runs *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runs, runs_free)

/* The number of a file's run. They count from 0, in the order that they are first met. */
uint32_t runs_number(Runs *runs, const Header *header);

/* A copy of what one file's tables say besides its samples. */
typedef struct RunFacts RunFacts;

/* `sampled_time` is the CPU time that its samples add up to, selected or not. */
RunFacts *run_facts_new(const Tables *tables, uint64_t sampled_time);
void run_facts_free(RunFacts *facts);

/* Add the files oldest first. */
void runs_add_file(Runs *runs, const Header *header, const RunFacts *facts);

/* Completes the profile's coverage and gaps. */
void runs_finish(Runs *runs);
