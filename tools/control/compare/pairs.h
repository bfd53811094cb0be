/* Two shell commands, run and recorded in pairs, in a random order within each. */
#pragma once

#include "daemon/settings.h"
#include "tools/cli/command.h"

typedef enum {
	SIDE_A,
	SIDE_B,
	SIDE_COUNT
} Side;

/* An error of this domain means that a signal ended the runs. Its code is the signal. */
#define INTERRUPTED_ERROR interrupted_error_quark()
GQuark interrupted_error_quark(void);

typedef struct Pairs Pairs;

/*
 * B is recorded into the directory of `settings`, and A into its PREVIOUS_DIRECTORY.
 * pairs_warm_up() may change `settings` to suit the commands. All arguments must outlive the
 * result. The signals of end_signals.h stay blocked until it is freed.
 */
Pairs *pairs_new(const Command *command, Settings *settings, char *const *lines, GError **error);
/* Without pairs_keep(), the directory stays as it was. */
void pairs_free(Pairs *pairs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairs, pairs_free)

/* These two fail when a command does. The error ends with the last of the command's output. */
bool pairs_warm_up(Pairs *pairs, GError **error);
bool pairs_run_one(Pairs *pairs, GError **error);

/*
 * Makes the recordings visible. What the directory held before is retired, as for `tally record`.
 */
bool pairs_keep(Pairs *pairs, GError **error);

/* What was measured of one command. */
typedef struct {
	const char *line;
	char *directory;
	GArray *cpu_times, *wall_times; /* of double: ns for each pair */
	bool left_children; /* it left children running, whose CPU time is not counted */
} SideResult;

const SideResult *pairs_result(const Pairs *pairs, Side side);
/* Moves what was measured into `results`, one for each side. No run may follow. */
void pairs_take_results(Pairs *pairs, SideResult *results);
void side_result_clear(SideResult *result);
