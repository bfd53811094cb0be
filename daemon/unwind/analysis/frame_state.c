#include "daemon/unwind/analysis/frame_state.h"

#include <string.h>

enum {
	WORD = 8,
	ALIGNMENT = 16,
	LARGEST_FRAME = 1 << 30,
};

FrameState frame_state_at_entry(uint16_t machine)
{
	FrameState state = { .has_sp = true, .constant_register = NO_REGISTER };
	if (machine == MACHINE_X86_64) {
		state.sp = WORD;
		state.saved[SLOT_RETURN_ADDRESS] = -1;
	}
	return state;
}

bool frame_states_agree(const FrameState *a, const FrameState *b)
{
	if (a->kind != FRAME_KNOWN || b->kind != FRAME_KNOWN)
		return a->kind == b->kind;
	/* Below a frame record, the stack may have grown by any amount. */
	return a->fp == b->fp && (a->fp || a->sp == b->sp) &&
	       memcmp(a->saved, b->saved, sizeof a->saved) == 0;
}

bool frame_state_is_at_entry(const FrameState *state, uint16_t machine)
{
	FrameState entry = frame_state_at_entry(machine);
	return frame_states_agree(state, &entry);
}

bool frame_state_may_call(const FrameState *state)
{
	return state->kind == FRAME_KNOWN && state->saved[SLOT_RETURN_ADDRESS] &&
	       (!state->has_sp || state->sp % ALIGNMENT == 0);
}

/* Gives the offset from the CFA that a register points to. False if that is not known. */
static bool place_of(const FrameState *state, uint16_t machine, uint32_t number, int64_t *place)
{
	bool is_sp = number == machine_sp(machine);
	*place = -(is_sp ? state->sp : state->fp);
	return is_sp ? state->has_sp : number == machine_fp(machine) && state->fp;
}

/*
 * Notes the saves and restores that an operation makes. A register that belongs to the caller is
 * saved before it is changed, so the first store of it is the save. Returns a bit for each register
 * that gets the caller's value back.
 */
static uint32_t note_moves(FrameState *state, uint16_t machine, const Operation *operation)
{
	int64_t place;
	if (!operation->moved_count || !place_of(state, machine, operation->base, &place))
		return 0;
	place += operation->offset;
	uint32_t restored = 0;
	for (size_t i = 0; i < operation->moved_count; i++, place += WORD) {
		int slot = machine_register_slot(machine, operation->moved[i]);
		int16_t words = (int16_t)(place / WORD);
		if (slot < 0 || words >= 0 || (int64_t)words * WORD != place)
			continue;
		if (!operation->loads && !state->saved[slot]) {
			state->saved[slot] = words;
		} else if (operation->loads && state->saved[slot] == words) {
			state->saved[slot] = 0;
			restored |= 1U << operation->moved[i];
		}
	}
	return restored;
}

/*
 * Gives the offset from the CFA that register `number` points to after the operation has written
 * it. False if that is not known.
 */
static bool assigned_place(const FrameState *state, uint16_t machine, const Operation *operation,
			   uint32_t number, int64_t *place)
{
	if (operation->destination != number)
		return false;
	if (operation->assignment == ASSIGNS_SUM &&
	    place_of(state, machine, operation->source, place))
		*place += operation->amount;
	else if (operation->assignment == ASSIGNS_MULTIPLE &&
		 operation->source == state->constant_register &&
		 place_of(state, machine, number, place))
		*place += (int64_t)operation->amount * state->constant;
	else
		return false;
	return *place > -LARGEST_FRAME && *place < LARGEST_FRAME;
}

static void move_pointers(FrameState *state, uint16_t machine, const Operation *operation)
{
	const FrameState before = *state;
	int64_t place = 0;
	if (operation->writes >> machine_sp(machine) & 1) {
		state->has_sp =
			assigned_place(&before, machine, operation, machine_sp(machine), &place);
		state->sp = state->has_sp ? (int32_t)-place : 0;
		for (uint32_t slot = SLOT_FRAME_POINTER; slot < RULE_MAX_SLOTS; slot++)
			if (state->has_sp && state->sp < before.sp &&
			    state->saved[slot] * WORD < -state->sp &&
			    state->saved[slot] * WORD >= -before.sp)
				state->saved[slot] = 0;
	}
	if (operation->writes >> machine_fp(machine) & 1) {
		int64_t record = state->saved[SLOT_FRAME_POINTER];
		bool is_record =
			record && state->saved[SLOT_RETURN_ADDRESS] == record + 1 &&
			assigned_place(&before, machine, operation, machine_fp(machine), &place) &&
			place == record * WORD;
		state->fp = is_record ? (int32_t)-place : 0;
	}
}

static uint32_t unsaved_registers(const FrameState *state, uint16_t machine)
{
	uint32_t unsaved = 0;
	for (uint32_t slot = 0; slot < machine_slot_count(machine); slot++)
		if (!state->saved[slot])
			unsaved |= 1U << machine_slot_register(machine, slot);
	return unsaved;
}

static void note_constant(FrameState *state, const Operation *operation)
{
	if (operation->assignment == ASSIGNS_CONSTANT && operation->amount) {
		state->constant_register = operation->destination;
		state->constant = operation->amount;
	} else if (operation->flow == GOES_TO_CALLEE ||
		   (uint64_t)operation->writes >> state->constant_register & 1) {
		state->constant_register = NO_REGISTER;
	}
}

/*
 * Whether a new thread starts here: the child of clone() clears the frame pointer, or pops the
 * function that it is to call.
 */
static bool starts_thread(const FrameState *state, uint16_t machine, const Operation *operation)
{
	if (!state->after_kernel)
		return false;
	if (state->kind == FRAME_POPPED)
		return operation->flow == GOES_TO_CALLEE;
	return operation->assignment == ASSIGNS_CONSTANT && !operation->amount &&
	       operation->destination == machine_fp(machine) &&
	       frame_state_is_at_entry(state, machine);
}

/* On arm64, only a prologue pushes, and not after it has saved the return address. */
static bool is_second_prologue(const FrameState *state, uint16_t machine,
			       const Operation *operation)
{
	if (machine != MACHINE_ARM64 || !state->saved[SLOT_RETURN_ADDRESS] || operation->loads ||
	    !operation->moved_count || operation->base != ARM64_SP)
		return false;
	return operation->writes >> ARM64_SP ||
	       (operation->moved[0] == ARM64_FP && operation->moved[1] == ARM64_LR && state->fp);
}

bool frame_state_apply(FrameState *state, uint16_t machine, const Operation *operation)
{
	state->after_kernel |= operation->flow == GOES_TO_KERNEL;
	if (starts_thread(state, machine, operation))
		state->kind = FRAME_ROOT;
	if (state->kind != FRAME_KNOWN)
		return true;

	bool had_record = state->fp, begins_again = is_second_prologue(state, machine, operation);
	uint32_t written = operation->writes & ~note_moves(state, machine, operation);
	if (operation->flow == GOES_TO_CALLEE)
		written |= 1U << machine_return_column(machine);
	uint32_t destroyed = written & unsaved_registers(state, machine);
	move_pointers(state, machine, operation);
	note_constant(state, operation);

	uint32_t vital = 1U << machine_fp(machine) | 1U << machine_return_column(machine);
	if (destroyed & vital || (!state->has_sp && !state->fp))
		state->kind = FRAME_LOST;
	else if (state->has_sp && state->sp < (machine == MACHINE_X86_64 ? WORD : 0))
		state->kind = FRAME_POPPED;
	bool loses_record = had_record && !state->fp && written >> machine_fp(machine) & 1;
	return !destroyed && !begins_again && !loses_record;
}

Rule frame_state_rule(const FrameState *state, uint16_t machine)
{
	if (state->kind != FRAME_KNOWN)
		return (Rule){ .kind = state->kind == FRAME_ROOT ? RULE_END : RULE_NONE };
	Rule rule = { .cfa_offset = state->fp ?: state->sp,
		      .kind = RULE_OFFSETS,
		      .cfa_register = state->fp ? machine_fp(machine) : machine_sp(machine) };
	memcpy(rule.saved, state->saved, sizeof rule.saved);
	for (uint32_t slot = 0; slot < RULE_MAX_SLOTS; slot++)
		if (state->has_sp && state->saved[slot] * WORD < -state->sp)
			rule.flags |= RULE_RED_ZONE;
	return rule;
}
