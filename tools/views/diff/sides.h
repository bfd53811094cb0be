/* Which two profiles `tally diff` compares: two sessions, two recordings or two ranges of time. */
#pragma once

#include "tools/profile/load.h"

typedef struct {
	char *since, *until; /* of the baseline, as typed */
	GStrv operands;
	Profile *before, *after;
} Sides;

void sides_clear(Sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)

bool sides_are_ranges(const Sides *sides);

/* Fills in `before` and `after`. */
bool sides_open(Sides *sides, const Command *command, const Selection *selection, Detail detail,
		GError **error);

/* Sets the times of both. In one session, a range that is open towards the other ends at it. */
bool sides_choose_ranges(const Sides *sides, Selection *before, Selection *after, GError **error);
