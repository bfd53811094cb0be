/*
 * A frame pointer leads past the caller of a leaf that has no frame: one that is being entered or
 * left, or a small routine that never makes one. This tells such a leaf in generated x86-64 code.
 * A return address at the top of the stack is no proof, as a frame may hold old ones.
 */
#pragma once

#include "daemon/unwind/registers.h"

enum {
	LEAF_BEHIND =
		128, /* bytes of code that are looked at, before and after the leaf's address */
	LEAF_AHEAD = 32,
	LEAF_LONGEST_EPILOGUE = 24,
	X86_CALL = 0xe8,
	X86_INDIRECT = 0xff,
};

typedef struct {
	uint8_t code[LEAF_BEHIND + LEAF_AHEAD]; /* zeroes where it cannot be read */
	uint64_t start;				/* its address */
	uint64_t
		callee_at; /* where in it the call went that may have led here; maybe far outside */
	uint64_t signs;	   /* of all places in it */
} LeafSearch;

/* Whether these eight bytes, the last in the top of the word, may end with a call. */
static inline bool x86_may_end_in_call(uint64_t bytes)
{
	bool found = (uint8_t)(bytes >> 24) == X86_CALL;
#pragma GCC unroll 6
	for (int size = 2; size <= 7; size++)
		found |= (bytes >> (64 - 8 * size) & 0x38ff) == (0x1000 | X86_INDIRECT);
	return found;
}

/* Where the call that those bytes end with went, if it is direct or by a register; else 0. */
static inline uint64_t x86_callee(uint64_t bytes, uint64_t return_address,
				  const Registers *registers)
{
	if ((uint8_t)(bytes >> 24) == X86_CALL)
		return return_address + (int32_t)(bytes >> 32);
	if ((bytes >> 48 & 0xf8ff) != (0xd000 | X86_INDIRECT))
		return 0;
	uint32_t encoded = bytes >> 56 & 7;
	/* A digit for each register as instructions number them, rax's last. */
	uint32_t number =
		(uint8_t)(bytes >> 40) == 0x41 ? X86_R8 + encoded : 0x54673120 >> 4 * encoded & 7;
	return registers->values[number % MACHINE_MAX_REGISTERS];
}

/* What a walk can tell from the four bytes at one place in the code, as a set of these. */
enum {
	LEAF_ENTERS_AHEAD = 1,
	LEAF_HAS_LEFT = 2,
	LEAF_HAS_ENTERED = 4, /* since the start of the function that was called */
};

static inline uint32_t leaf_sign_at(const LeafSearch *search, uint64_t at)
{
	uint32_t bytes;
	__builtin_memcpy(&bytes, &search->code[at], sizeof bytes);
	/* push %rbp; mov %rsp,%rbp and mov %rbp,%rsp; pop %rbp, each in its two encodings */
	if (bytes == 0xe5894855 || bytes == 0xec8b4855)
		return at >= LEAF_BEHIND	 ? LEAF_ENTERS_AHEAD
		       : at >= search->callee_at ? LEAF_HAS_ENTERED
						 : 0;
	bool is_just_behind = LEAF_BEHIND - sizeof bytes - at <= LEAF_LONGEST_EPILOGUE;
	return (bytes == 0x5dec8948 || bytes == 0x5de58b48) && is_just_behind ? LEAF_HAS_LEFT : 0;
}

/* For a leaf with a return address at the top of its stack. */
static inline bool leaf_is_frameless(const LeafSearch *search)
{
	bool is_at_return = (search->code[LEAF_BEHIND] & 0xfe) == 0xc2;
	return is_at_return || search->signs & (LEAF_ENTERS_AHEAD | LEAF_HAS_LEFT) ||
	       (search->callee_at <= LEAF_BEHIND && !(search->signs & LEAF_HAS_ENTERED));
}
