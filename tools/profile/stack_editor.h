/* Makes a source's tree of stacks into the one that a profile's rules ask for, as it is needed. */
#pragma once

#include "tools/profile/inclusive_sums.h"

typedef struct StackEditor StackEditor;

/* Whether the rules can change any stack, of a source that may have runtime frames or not. */
bool stack_rules_apply(const StackRules *rules, bool has_runtime);

/* Copies `source`. Its nodes must outlive the editor. */
StackEditor *stack_editor_new(Profile *profile, const StackNodes *source);
void stack_editor_free(StackEditor *editor);

/* The edited nodes so far, which have the profile's frames. They never move. */
StackNodes stack_editor_tree(const StackEditor *editor);

/* Nodes of the edited tree. */
typedef struct {
	uint32_t leaf;
	uint32_t root; /* the innermost frame that has the rules' root, or NO_INDEX */
} EditedStack;

/* `node` is of the source, and not its root. */
EditedStack stack_editor_edit(StackEditor *editor, uint32_t node);
