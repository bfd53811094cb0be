/* A sample whose addresses are not frames yet, and what it takes to resolve them. */
#pragma once

#include "daemon/collect/processes/process_code.h"
#include "libsample/image/kernel_map.h"

/* How far the user part of a stack has come. */
typedef enum {
	USER_WHOLE, /* also where there is none, or only the leaf was asked for */
	USER_TRUNCATED,
	USER_WALKING, /* `walk` goes on over `copy` */
	USER_CHAINED, /* only copy.chain is given: the stack as frame pointers have it */
} UserProgress;

/* Where a sample goes. `sample` is only lent. */
typedef struct {
	void (*take)(void *context, const Sample *sample);
	void *context;
} SampleSink;

typedef struct {
	Sample sample; /* complete but for its thread and stack */
	Task *task;
	SampleSink sink;

	const uint64_t *kernel; /* the leaf first, without markers */
	size_t kernel_depth;

	UserProgress progress;
	UserStack *user; /* the frames so far; the resolver may add to them */
	Walk walk;
	StackCopy copy;
	GBytes *trace; /* of its runtime's frames; may be NULL */
} RawSample;

typedef struct {
	const CodeSources *sources;
	KernelMap *kernel; /* which wraps its images in Image; NULL in a replay */
	size_t pool_bytes;
	/* Optional: told of the code that a walk passes through, with its page of rules if any. */
	void (*code_used)(void *context, LiveProcess *process, const Mapping *mapping,
			  const FoundCode *code);
	void *context;
} ResolverOptions;
