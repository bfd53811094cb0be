#include "daemon/unwind/late_registers.h"

#include "daemon/unwind/analysis/operation.h"

/*
 * Makes the program counter and the other registers agree, by what the sampled instruction did.
 * False when that cannot be done.
 */
static bool reconcile_registers(Walk *walk, const FoundCode *text, const StackCopy *copy)
{
	size_t size;
	const uint8_t *bytes = rule_text_at(text->page, text->file_offset, &size);
	if (!size)
		return false;
	Operation operation = operation_decode(walk->machine, bytes, size);
	Registers *registers = &walk->registers;
	switch (operation.flow) {
	case GOES_ON:
		registers->pc += operation.size;
		return true;
	case GOES_TO_CALLEE:
		registers->values[X86_RSP] += sizeof(uint64_t);
		return true;
	case GOES_TO_CALLER:
		/* The return address is now below the copy, but the chain starts with it. */
		if (!copy->chain_length || copy->chain[0] == registers->pc)
			return false;
		registers->pc = copy->chain[0];
		registers->is_return = true;
		walk->recorded = false;
		return true;
	default:
		return true;
	}
}

WalkOutcome walk_continue_late(Walk *walk, const StackCopy *copy, const CodeFinder *finder,
			       const CodeFinder *text_finder, UserStack *stack)
{
	if (walk->is_late) {
		stack->frames[0] =
			(UserFrame){ walk->registers.pc, .stack_pointer = walk->stack_start };
		stack->depth = 1;
		walk->recorded = true;
		FoundCode text = text_finder->find(text_finder->context, walk->registers.pc);
		if (text.kind == CODE_NOT_LOADED)
			return WALK_NEEDS_RULES;
		walk->is_late = false;
		if (text.kind == CODE_HAS_RULES && !reconcile_registers(walk, &text, copy)) {
			walk->cut = CUT_REGISTERS_LATE;
			return WALK_TRUNCATED;
		}
	}
	return walk_continue(walk, copy, finder, stack);
}
