/*
 * Turns the addresses of a sample into frames, unwinding its stack first if that is still to do. A
 * sample that needs a file, rules or /proc waits in a bounded pool until they are loaded.
 */
#pragma once

#include "daemon/collect/stacks/raw_sample.h"

typedef struct Resolver Resolver;

Resolver *resolver_new(const ResolverOptions *options);
/* Call resolver_give_up() first. */
void resolver_free(Resolver *resolver);

/*
 * Gives the sample to its sink exactly once, now or later. It changes `raw`, and copies what it
 * needs to keep.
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
/* Whether the pool is empty enough to take samples that could just as well be added later. */
bool resolver_has_room(const Resolver *resolver);
