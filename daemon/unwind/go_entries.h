/*
 * The functions of Go's runtime at which its stacks begin. Nothing in its CFI marks them, and the
 * frame pointer that they inherit leads into the stack of another thread or goroutine.
 */
#pragma once

#include "daemon/unwind/plt_rules.h"
#include "libsample/image/go_table.h"

/*
 * Visits the entry functions, and runtime.asyncPreempt, that overlap the ELF addresses [start,
 * end).
 */
void go_entries_visit(const GoTable *table, const ElfFile *file, uint64_t start, uint64_t end,
		      RuleVisitor *visit, void *context);
