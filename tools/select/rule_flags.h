/* The flags that edit stacks: --hide, --fold, --native and --self. */
#pragma once

#include "tools/profile/profile.h"

#include <popt.h>

/* It starts as zeros. */
typedef struct {
	GStrv hide, fold;
	char *self;
	int native;
	bool inlined_self;
	struct poptOption table[5];
} RuleFlags;

void rule_flags_clear(RuleFlags *flags);

/* A row for a popt table. */
struct poptOption rule_flags_row(RuleFlags *flags);
/* Call after command_parse(). Fails with a usage error. */
bool rule_flags_parse(RuleFlags *flags, GError **error);

/* Returns `detail` with the flags' rules, which it borrows. */
Detail rule_flags_apply(const RuleFlags *flags, Detail detail);
