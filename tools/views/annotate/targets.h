/* Names for the places that a function's calls and jumps lead to. */
#pragma once

#include "tools/debuginfo/debug_info.h"
#include "tools/views/annotate/disassembler.h"

typedef struct Targets Targets;

/* `function`, which is printed as `name`, starts at the ELF address `address`. */
Targets *targets_new(DebugImage *image, const Function *function, const char *name,
		     uint64_t address);
void targets_free(Targets *targets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Targets, targets_free)

bool targets_is_inside(const Targets *targets, uint64_t address);

/* "name" or "name+0x1c", to be freed. NULL unless the instruction's target has a known name. */
char *targets_name(Targets *targets, const Instruction *instruction);
