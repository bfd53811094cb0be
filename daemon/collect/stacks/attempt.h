/* One try at completing a sample: unwinding what is left of its stack, and placing its frames. */
#pragma once

#include "daemon/collect/stacks/raw_sample.h"

typedef struct {
	const ResolverOptions *options;
	RawSample *raw;
	Thread *thread;
	const AddressSpace *space;
	uint64_t generation;	  /* mappings newer than this came after the sample */
	CutReason give_up_reason; /* CUT_NONE if the sample may wait; else why it may not */
	Frame *frames;		  /* room for STACK_MAX_DEPTH */
} Attempt;

/* Gives the sample to its sink. False when it has to wait: `raw` then has the progress so far. */
bool attempt_complete(const Attempt *attempt);
