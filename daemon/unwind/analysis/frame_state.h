/* What is known of a function's frame just before one of its instructions. */
#pragma once

#include "daemon/unwind/analysis/operation.h"

typedef enum {
	FRAME_KNOWN,
	FRAME_POPPED, /* the stack pointer has risen above the frame */
	FRAME_LOST,   /* the way to the caller has been overwritten, as when stacks are switched */
	FRAME_ROOT,   /* there is no caller */
} FrameKind;

typedef struct {
	/* A FrameKind. */
	uint8_t kind;
	bool has_sp;
	bool after_kernel;	   /* the code has made a system call, which could be clone */
	uint8_t constant_register; /* the register that holds `constant`, or NO_REGISTER */
	int32_t constant;
	int32_t sp; /* how many bytes the stack pointer is below the CFA */
	int32_t fp; /* the same for the frame pointer; 0 unless it points at the frame record */
	/* As Rule.saved: in words from the CFA, or 0 for a register that is not saved. */
	int16_t saved[RULE_MAX_SLOTS];
} FrameState;

FrameState frame_state_at_entry(uint16_t machine);
bool frame_state_is_at_entry(const FrameState *state, uint16_t machine);

/*
 * Advances the state over one instruction. False if that does what no function would: it loses a
 * register of its caller, or begins a second frame.
 */
bool frame_state_apply(FrameState *state, uint16_t machine, const Operation *operation);

/* Whether two paths with these states can meet. */
bool frame_states_agree(const FrameState *a, const FrameState *b);

/* Whether the ABI allows a call here: the stack is aligned, and the return address is safe. */
bool frame_state_may_call(const FrameState *state);

Rule frame_state_rule(const FrameState *state, uint16_t machine);
