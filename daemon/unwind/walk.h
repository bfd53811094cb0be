/*
 * A walk up one user stack, for either architecture on any host. It is a pure function of
 * registers, stack bytes and rules, allocates nothing, and can pause for rules that are not loaded.
 */
#pragma once

#include "daemon/unwind/registers.h"
#include "daemon/unwind/stretch.h"
#include "libsample/store/reasons.h"

#include <stddef.h>

typedef enum {
	CODE_HAS_RULES,
	CODE_WITHOUT_RULES, /* generated code, or a file that cannot be read */
	CODE_RUNTIME_STUBS, /* generated, with the frames of runtime_stub_rule() */
	CODE_NOT_LOADED,    /* its page of rules is yet to be compiled */
	CODE_NONE,	    /* nothing executable is mapped there */
} CodeKind;

typedef struct {
	CodeKind kind;
	const RulePage *page; /* with CODE_HAS_RULES: the page that holds `file_offset` */
	uint64_t file_offset;
	CutReason cut; /* optional: why there are no rules, or no code, for a walk that ends here */
} FoundCode;

/* What a process has at an address. For a return address, it is asked about the byte before. */
typedef struct {
	FoundCode (*find)(void *context, uint64_t address);
	void *context;
} CodeFinder;

/* What a sample holds of the stack. */
typedef struct StackCopy {
	const void *bytes; /* from the stack pointer that the walk started with, upwards */
	size_t size;
	CutReason end;	   /* optional: why there are no more bytes, if not for want of room */
	uint64_t holes[2]; /* a bit for each STACK_CHUNK of the bytes that could not be read */
	/*
	 * Optional: the user part of the kernel's callchain, the leaf first and without markers.
	 * It takes code with frame pointers past the end of the bytes, and Go from stack to stack.
	 */
	const uint64_t *chain;
	size_t chain_length;
	bool chain_is_full; /* the kernel would have followed no more */
	/* Optional: the parts of the stack that a runtime has walked itself. */
	const Stretch *stretches;
	size_t stretch_count;
} StackCopy;

/* The leaf first. To set a walk aside, keep `depth` and that many frames. */
typedef struct {
	size_t depth;
	UserFrame frames[WALK_MAX_FRAMES];
} UserStack;

/* Plain data: it may be copied. */
typedef struct {
	Registers registers;
	uint16_t machine;     /* EM_*; EM_NONE where only the leaf can be given */
	bool recorded;	      /* the program counter is already among the frames */
	bool is_late;	      /* the registers are from after the instruction at their pc */
	bool may_lack_caller; /* a step may have skipped a frame, usually the leaf's caller */
	uint32_t chain_index; /* of the next return address in the chain; 0 until it uses that */
	uint64_t stack_start; /* the address of the first byte of the copy */
	uint64_t first_fp;    /* where the chain starts */
	/* After WALK_TRUNCATED, why. Until then, what it would mean to find no code at the pc. */
	CutReason cut;
} Walk;

typedef enum {
	WALK_WHOLE, /* it reached the thread's entry */
	WALK_TRUNCATED,
	WALK_NEEDS_RULES, /* the last address asked about was CODE_NOT_LOADED */
} WalkOutcome;

/* The sample_regs_user to ask for on EM_X86_64 or EM_AARCH64. */
uint64_t walk_register_mask(uint16_t machine);

/*
 * Starts from a sample's user registers: its PERF_SAMPLE_REGS_ABI_*, and one value for each bit of
 * `mask`, which may be any. Empties `stack`. False when they hold no program counter, as for a
 * kernel thread.
 */
bool walk_start(Walk *walk, UserStack *stack, uint16_t machine, uint64_t abi, uint64_t mask,
		const uint64_t *values);

/*
 * Appends frames to `stack`. After WALK_NEEDS_RULES, either call it again with the same walk, copy
 * and stack once the page is loaded, or take the frames so far as a truncated stack.
 */
WalkOutcome walk_continue(Walk *walk, const StackCopy *copy, const CodeFinder *finder,
			  UserStack *stack);

/*
 * The in-kernel unwinder does not know why code has no rules. This asks `finder` about the last
 * frame of a stack that it cut for `cut`, and gives the nearer reason if there is one.
 */
CutReason walk_explain(const UserStack *stack, CutReason cut, const CodeFinder *finder);

/* Fills `stack` from the copy's chain alone. */
void walk_take_chain(UserStack *stack, uint16_t machine, const StackCopy *copy);
/*
 * Whether a stack from walk_take_chain() reached the thread's entry. Cut it first before any
 * address that is not code.
 */
WalkOutcome walk_judge_chain(const UserStack *stack, const CodeFinder *finder);
