/*
 * A summary's totals by leaf frame. They are exact while they are few enough. After that, the rare
 * addresses within each function are joined under one that is drawn by weight. So the function's
 * total stays exact, and that of each address stays unbiased.
 */
#pragma once

#include "libsample/store/summary/renumbering.h"

typedef struct {
	GArray *leaves;
	size_t merged;
	GRand *random;
	bool addresses_estimated;
} Leaves;

/* `random` must outlive it. */
Leaves leaves_start(GRand *random);
void leaves_clear(Leaves *leaves);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leaves, leaves_clear)

/* `label` takes the place of the row's thread. False when even the functions are too many. */
bool leaves_add(Leaves *leaves, const StoredRow *row, uint32_t label, FrameKey frame);
/* Writes the totals, and defines their frames. Nothing may be added afterwards. */
void leaves_put(Leaves *leaves, Renumbering *ids, Packer *packer);
