/* The rows that a flame graph is drawn from: all, or a subsample where they are too many. */
#pragma once

#include "tools/profile/profile.h"

enum {
	FLAME_MAX_SIDES = 2
};

typedef struct {
	const ProfileRow *row;
	Weight weight; /* its own, or that of all the rows that it stands for */
} FlameRow;

/* Some rows of one profile. */
typedef struct {
	Profile *profile;
	GArray *rows;  /* of FlameRow */
	double margin; /* the error that the subsample adds, as in Precision */
} FlameSide;

/*
 * Lists the rows of one event, or of all for NO_INDEX. If `draws` is not 0, rows lighter than
 * 1/draws of their event's total are pooled, and a random one stands for each pool, without bias.
 * The totals of each event, in each bucket of time, stay exact.
 */
FlameSide flame_side_make(Profile *profile, uint32_t event, uint32_t draws);
void flame_side_clear(FlameSide *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FlameSide, flame_side_clear)
