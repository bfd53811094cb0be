/*
 * Takes rows whose stacks lie in a source's own tree into a profile: as whole stacks, as leaves, or
 * as inclusive sums, as the profile's detail asks, and edited by its rules. Every source's stacks
 * come this way.
 */
#pragma once

#include "tools/profile/inclusive_sums.h"

typedef struct Intake Intake;

/* Whether a source must give whole stacks for a profile of this detail. */
bool intake_needs_stacks(Detail detail);

/*
 * Whether a source must give whole stacks for waits. That can be so even with DETAIL_WITHOUT_CODE.
 */
bool intake_needs_wait_stacks(Detail detail);

/* Copies `tree`. Its nodes must outlive the intake. */
Intake *intake_new(Profile *profile, const StackNodes *tree);
void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

/* Where a row's code is, in the tree's own numbers. */
typedef struct {
	uint32_t node;	/* the tree's root for no frames; else known only if stacks are needed */
	uint32_t frame; /* that the row is charged to: see profile_row_frame() */
} SourceStack;

/* `row` lacks only its stack. Gives its node in the profile, or NO_INDEX if it is left out. */
uint32_t intake_add(Intake *intake, const ProfileRow *row, SourceStack stack);
/* Completes the inclusive sums of the rows so far. More may follow. */
void intake_flush(Intake *intake);
