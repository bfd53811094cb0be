/* The open counters of one run of `tally stat`: a meter for each event. */
#pragma once

#include "tools/control/counting/counts.h"
#include "tools/control/counting/stat_options.h"

typedef struct Meters Meters;

/*
 * `program` is the pid of the command to count, held before its exec, or 0. Its exec starts the
 * meters. Where only user code may be counted, events that did not ask for the kernel count user
 * code alone.
 */
Meters *meters_open(const StatOptions *options, pid_t program, GError **error);
void meters_free(Meters *meters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meters, meters_free)

/* What the counts will leave out, a sentence each. */
const GPtrArray *meters_notes(const Meters *meters);

bool meters_start(Meters *meters, GError **error);
/* Starts counting on CPUs that have come online since the last call. */
bool meters_follow_cpus(Meters *meters, GError **error);

/* Adds to `counts` what was counted since the last read. */
bool meters_read(Meters *meters, Counts *counts, GError **error);
