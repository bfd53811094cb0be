/*
 * Tells from its instructions whether a leaf in generated code has no frame: it is being entered or
 * left, or is a small routine that never makes one. The frame pointer then leads past its caller. A
 * return address at the top of the stack is no proof, as a frame may hold old ones.
 */
#pragma once

#include "daemon/unwind/registers.h"

typedef enum {
	LEAF_HAS_FRAME,
	LEAF_IS_FRAMELESS,
	LEAF_UNSURE,
} LeafVerdict;

enum {
	/* Bytes of x86-64 code that are looked at, before and after the leaf's address. */
	LEAF_BEHIND = 128,
	LEAF_AHEAD = 256,
	/* A prologue that is further ahead may be that of the next function. */
	LEAF_LONGEST_PROLOGUE = 32,
	LEAF_LONGEST_EPILOGUE = 24,
	LEAF_FOLLOWED_INSTRUCTIONS = 96, /* on arm64 */
	X86_CALL = 0xe8,
	X86_INDIRECT = 0xff,
};

typedef struct {
	/* The code around the leaf's address, with zeroes where it cannot be read. */
	uint64_t code[(LEAF_BEHIND + LEAF_AHEAD) / 8 + 1];
	uint64_t start; /* the address of `code` */
	/*
	 * The offset in `code` of the target of the call that may have led here; maybe far outside.
	 */
	uint64_t callee_at;
	uint64_t signs; /* the union of x86_leaf_sign() over all of `code` */

	/* On arm64: the instruction to look at next, and the last branch that was not taken. */
	uint64_t next, other_way;
	uint64_t verdict;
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
	/*
	 * The constant has a hex digit for each register as instructions number them, from the
	 * right: its DWARF number.
	 */
	uint32_t number =
		(uint8_t)(bytes >> 40) == 0x41 ? X86_R8 + encoded : 0x54673120 >> 4 * encoded & 7;
	return registers->values[number % MACHINE_MAX_REGISTERS];
}

/*
 * Whether these bytes push a register and return. V8 holds the return address in a register while
 * it drops arguments.
 */
static inline bool x86_returns_by_register(uint64_t bytes)
{
	bool found = false;
#pragma GCC unroll 7
	for (int at = 0; at < 7; at++)
		found |= (bytes >> 8 * at & 0xfff8) == 0xc350;
	return found;
}

/* What a walk can tell from the bytes at one place in the code, as a set of these. */
enum {
	LEAF_ENTERS_AHEAD = 1,
	LEAF_MAY_ENTER_AHEAD = 2,
	LEAF_HAS_LEFT = 4,
	LEAF_HAS_ENTERED = 8, /* since the start of the function that was called */
};

static inline uint32_t x86_leaf_sign(const LeafSearch *search, uint64_t at, uint64_t bytes)
{
	uint32_t four = (uint32_t)bytes;
	/* push %rbp; mov %rsp,%rbp, in its two encodings */
	if (four == 0xe5894855 || four == 0xec8b4855)
		return at >= LEAF_BEHIND + LEAF_LONGEST_PROLOGUE ? LEAF_MAY_ENTER_AHEAD
		       : at >= LEAF_BEHIND			 ? LEAF_ENTERS_AHEAD
		       : at >= search->callee_at		 ? LEAF_HAS_ENTERED
								 : 0;
	/* mov $n,%ebx; movabs $n,%r12, and then V8's baseline code calls what makes its frame */
	if ((bytes & 0xffffffff0000ff) == 0xbc4900000000bb)
		return LEAF_BEHIND - at <= 15 ? LEAF_ENTERS_AHEAD : 0;
	/* The same with xor %ebx,%ebx, which other code has too. */
	if (four == 0xbc49db33)
		return LEAF_BEHIND - at <= 12 ? LEAF_MAY_ENTER_AHEAD : 0;
	/* mov %rbp,%rsp; pop %rbp, in its two encodings */
	if (four == 0x5dec8948 || four == 0x5de58b48)
		return LEAF_BEHIND - 4 - at <= LEAF_LONGEST_EPILOGUE ? LEAF_HAS_LEFT : 0;
	/* leave; pop %rcx */
	return (uint16_t)four == 0x59c9 && at == LEAF_BEHIND - 1 ? LEAF_HAS_LEFT : 0;
}

/* For a leaf with a return address at the top of its stack. */
static inline LeafVerdict x86_leaf_verdict(const LeafSearch *search)
{
	bool is_at_return = (search->code[LEAF_BEHIND / 8] & 0xfe) == 0xc2;
	if (is_at_return || search->signs & (LEAF_ENTERS_AHEAD | LEAF_HAS_LEFT) ||
	    (search->callee_at <= LEAF_BEHIND && !(search->signs & LEAF_HAS_ENTERED)))
		return LEAF_IS_FRAMELESS;
	return search->signs & LEAF_MAY_ENTER_AHEAD ? LEAF_UNSURE : LEAF_HAS_FRAME;
}

static inline uint64_t arm64_branch_target(uint64_t address, uint32_t instruction, int lowest,
					   int bits)
{
	return address +
	       (int64_t)((int32_t)(instruction << (32 - lowest - bits)) >> (32 - bits)) * 4;
}

/*
 * Takes the instruction at `search->next`, and gives whether there is now a verdict. A leaf has no
 * frame if it sets the frame pointer or returns before it uses the frame pointer or makes a call.
 */
static inline bool arm64_leaf_follow(LeafSearch *search, uint32_t instruction)
{
	uint64_t address = search->next;
	search->next += 4;
	bool is_access = (instruction & 0x0a000000) == 0x08000000;
	bool is_sum = (instruction & 0xbf800000) == 0x91000000;
	if ((instruction & 0xffc003ff) == 0x910003fd || /* add x29, sp, #n */
	    (instruction & 0xfffff000) == 0xd65f0000) { /* ret */
		search->verdict = LEAF_IS_FRAMELESS;
		return true;
	}
	if (((is_access || is_sum) && (instruction >> 5 & 31) == ARM64_FP &&
	     (instruction & 0x3b000000) != 0x18000000) || /* not a load of a literal */
	    (instruction & 0xfe407fff) == 0xa8407bfd ||	  /* ldp x29, x30, [sp] */
	    instruction >> 26 == 0x25 ||
	    instruction >> 21 == 0x6b1) /* bl, blr */
		return true;
	if (instruction >> 26 == 5) /* b */
		search->next = arm64_branch_target(address, instruction, 0, 26);
	else if (instruction >> 24 == 0x54 || (instruction & 0x7e000000) == 0x34000000) /* cbz */
		search->other_way = arm64_branch_target(address, instruction, 5, 19);
	else if ((instruction & 0x7e000000) == 0x36000000) /* tbz */
		search->other_way = arm64_branch_target(address, instruction, 5, 14);
	else if (instruction >> 21 == 0x6b0 || instruction >> 21 == 0x6a1 || !(instruction >> 16)) {
		/* A jump through a register, or a trap. */
		search->next = search->other_way;
		search->other_way = 0;
		search->verdict = search->next ? LEAF_HAS_FRAME : LEAF_UNSURE;
	}
	return !search->next;
}
