/*
 * Rules for the code that linkers and the kernel write, which often has no CFI: the PLT, and
 * arm64's vDSO. They are read from the instructions.
 */
#pragma once

#include "daemon/unwind/rule.h"
#include "libsample/image/elf_file.h"

typedef void StubVisitor(void *context, uint64_t start, uint64_t end, const Rule *rule);

/* Visits at least the stubs that overlap the ELF addresses [start, end). */
void stubs_visit(const ElfFile *file, uint64_t start, uint64_t end, StubVisitor *visit,
		 void *context);
