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
	CUT_REASON_COUNT
} CutReason;
