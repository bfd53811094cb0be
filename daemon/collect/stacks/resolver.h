/*
 * Turns the addresses of a sample into frames, unwinding its stack first if that is still to do. A
 * sample that needs a file, rules or /proc waits in a bounded pool until they are loaded.
 */
#pragma once

#include "daemon/collect/processes/process_code.h"
#include "libsample/image/kernel_map.h"

typedef struct Resolver Resolver;

/* How far the user part of a stack has come. */
typedef enum {
	USER_WHOLE, /* also where there is none, or only the leaf was asked for */
	USER_TRUNCATED,
	USER_WALKING, /* `walk` goes on over `copy` */
	USER_CHAINED, /* only copy.chain is given: the frame pointers' word for it */
} UserProgress;

/* Where a sample goes. `sample` is only lent. */
typedef struct {
	void (*take)(void *context, const Sample *sample);
	void *context;
} SampleSink;

typedef struct {
	Sample sample; /* but for its thread and stack */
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

Resolver *resolver_new(const ResolverOptions *options);
/* Call resolver_give_up() first. */
void resolver_free(Resolver *resolver);

/* Gives the sample to its sink exactly once, now or later. It changes `raw`, and keeps none of it.
 */
void resolver_add(Resolver *resolver, RawSample *raw);

/* After something was loaded: goes on with the samples that wait. */
void resolver_resume(Resolver *resolver);
/* Completes the samples that have waited since before `time`, with what is known. */
void resolver_give_up(Resolver *resolver, uint64_t time);
/* Since when the oldest sample has waited; UINT64_MAX if none does. */
uint64_t resolver_waiting_since(const Resolver *resolver);
/* The heap that the samples that wait take, in bytes. */
size_t resolver_memory(const Resolver *resolver);
/* Whether samples that could also come later may be added now. */
bool resolver_has_room(const Resolver *resolver);
