/* Tells a thread that waits for work from one that is held up. tally-report(1) states the rule. */
#pragma once

#include "tools/profile/inclusive_sums.h"

typedef struct IdleClassifier IdleClassifier;

/* Copies `tree`, which is a source's unedited one. Its nodes must outlive the classifier. */
IdleClassifier *idle_classifier_new(Profile *profile, const StackNodes *tree);
void idle_classifier_free(IdleClassifier *classifier);

/* `row` is a wait, whose stack is that of `node` in the tree. */
bool idle_classifier_is_idle(IdleClassifier *classifier, const ProfileRow *row, uint32_t node);
