/* Rules for the PLT, which often has no CFI. They are read from its instructions. */
#pragma once

#include "daemon/unwind/rule.h"
#include "libsample/image/elf_file.h"

typedef void RuleVisitor(void *context, uint64_t start, uint64_t end, const Rule *rule);

/* Visits at least the stubs that overlap the ELF addresses [start, end). */
void plt_rules_visit(const ElfFile *file, uint64_t start, uint64_t end, RuleVisitor *visit,
		     void *context);

bool plt_holds(const ElfFile *file, uint64_t address);
