/* The walk of each runtime: the part of the table that the BPF program compiles too. */
#pragma once

#include "daemon/runtimes/java/walk.h"
#include "daemon/runtimes/node/walk.h"
#include "daemon/runtimes/php/walk.h"
#include "daemon/runtimes/python/walk.h"
#include "daemon/runtimes/target.h"

/* One for each CPU. It starts as zeroes, and keeps what the walks learn. */
typedef struct {
	RuntimeTarget target;
	PythonWalk python;
	Tracer tracer;
	JavaWalk java;
	PhpWalk php;
	NodeWalk node;
} RuntimeWalks;

/* Leaves the trace of a thread of `target` in the tracer, if its walk is one of those included. */
TRACER_INLINE void runtime_walks_trace(RuntimeWalks *walks, uint32_t included)
{
	const RuntimeTarget *target = &walks->target;
	tracer_begin(&walks->tracer, target->runtime, target->bias);
#define WALK_IF_TARGET(id, name)                              \
	if (included & 1U << (id) && target->runtime == (id)) \
		name##_walk(&walks->tracer, &walks->name, &target->name);
	FOR_EACH_RUNTIME(WALK_IF_TARGET)
}
