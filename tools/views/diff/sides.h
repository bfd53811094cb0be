/*
 * Which two profiles are compared: two sessions, two recordings, two ranges of time, or a server's
 * samples of two labels or sets of hosts.
 */
#pragma once

#include "tools/select/reading.h"

typedef struct {
	char *since, *until; /* of the baseline, as typed */
	GStrv hosts, labels; /* of the baseline, as typed */
	GStrv operands;
	struct poptOption table[5];
	Profile *before, *after;
} Sides;

void sides_clear(Sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)

/* A row for a command's popt table: the flags that give the baseline. */
struct poptOption sides_options(Sides *sides);
bool sides_are_ranges(const Sides *sides);

/*
 * Makes the baseline's query from `after`, which it may narrow. `store` holds the samples of
 * `after` and, if `holds_both`, the baseline's too.
 */
bool sides_make_queries(Sides *sides, QueryStore *store, bool holds_both, Query *before,
			Query *after, GError **error);

/* Fills in `before` and `after`. */
bool sides_open(Sides *sides, const Command *command, SelectOptions *options, Detail detail,
		GError **error);
