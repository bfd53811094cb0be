/*
 * Chooses what a session gives up. Thinning removes pieces that a summary stands for, so it changes
 * no total, and may stop at any point. `pieces` must be measured.
 */
#pragma once

#include "libsample/store/pieces.h"

enum {
	/* Sample files get this many times the room that each level of summaries does. */
	SAMPLE_FILE_SHARES = 6
};

/* Thins one summary's worth. Returns the bytes that it freed: 0 when nothing can be thinned. */
uint64_t thinning_step(int directory, Pieces *pieces);

/* Removes what last changed before `cutoff`, but for the file `spared`. Returns how many. */
size_t thinning_expire(int directory, Pieces *pieces, int64_t cutoff, const char *spared);

/*
 * For when nothing can be thinned: removes the oldest piece other than `spared`. Returns the bytes
 * that it freed.
 */
uint64_t thinning_drop_oldest(int directory, Pieces *pieces, const char *spared);

/*
 * Removes a summary that is damaged or of another run than its children, if those still hold all
 * its samples. Returns whether it did.
 */
bool thinning_remove_if_unsound(int directory, Piece *summary);
