/* Tells a thread that waits for work from one that is held up. tally-report(1) states the rule. */
#pragma once

#include "tools/profile/inclusion.h"

typedef struct IdleJudge IdleJudge;

/* Copies `tree`, a source's own. Its nodes must outlive the judge. */
IdleJudge *idle_judge_new(Profile *profile, const WeighedStacks *tree);
void idle_judge_free(IdleJudge *judge);

/* `row` is a wait, whose stack is that of `node` in the tree. */
bool idle_judge_is_idle(IdleJudge *judge, const ProfileRow *row, uint32_t node);
