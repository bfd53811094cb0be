/*
 * Why a stack was cut. The place that cuts it gives the reason, and readers print that and no
 * other. The values are stored: add new ones at the end.
 */
#pragma once

typedef enum {
	CUT_NONE = 0,
	CUT_UNKNOWN = 1,	   /* the source of the samples does not say */
	CUT_COPY_ENDED = 2,	   /* the stack goes on past the bytes that were copied */
	CUT_COPY_EMPTY = 3,	   /* the kernel copied none of it */
	CUT_TOO_DEEP = 4,	   /* more frames than an unwinder or a file takes */
	CUT_NO_RULES = 5,	   /* code with neither unwind rules nor a frame pointer */
	CUT_BAD_RULE = 6,	   /* a rule could not be followed, or led to no code */
	CUT_NOT_MAPPED = 7,	   /* no mapping is known at the address */
	CUT_FILE_UNREADABLE = 8,   /* the binary could not be opened; its image says why */
	CUT_FILE_SLOW = 9,	   /* the binary or /proc did not answer in time */
	CUT_POOL_FULL = 10,	   /* too many samples were already waiting for binaries */
	CUT_MAPPINGS_LOST = 11,	   /* records of mappings were lost, so those known may be stale */
	CUT_CODE_CHANGED = 12,	   /* the in-kernel unwinder used the rules of replaced code */
	CUT_MAPPING_LIMIT = 13,	   /* the process has more code mappings than are followed */
	CUT_RING_FULL = 14,	   /* the stack's own record was lost */
	CUT_STACK_UNREADABLE = 15, /* a page of the stack was not in memory */
	CUT_OTHER_STACK = 16,	   /* the callers are on another stack than the one copied */
	CUT_HANDOVER_LOST = 17,	   /* what the in-kernel unwinder left was overwritten unread */
	CUT_CHAIN_ENDED = 18,	   /* only frame pointers were followed, and they stopped early */
	CUT_CHAIN_LIMIT = 19,	   /* the kernel follows kernel.perf_event_max_stack frames */
	CUT_32_BIT = 20,	   /* a 32-bit program, whose rules are not read */
	CUT_REGISTERS_LATE = 21,   /* a precise sample's registers are from after its instruction */
	CUT_REGISTER_UNKNOWN = 22, /* a rule needs a register that the sample does not hold */
	CUT_RUNTIME_FRAME = 23,	   /* a runtime's frame was half made, or could not be read */
	CUT_VIRTUAL_THREAD = 24,   /* its outer frames are kept on the runtime's heap */
	CUT_CALLER_UNSURE = 25, /* it is whole, but may lack the caller of a leaf without a frame */
	CUT_WAIT_END_UNSEEN = 26, /* no hook ran as the wait ended, when its stack is taken */
	CUT_REASON_COUNT
} CutReason;
