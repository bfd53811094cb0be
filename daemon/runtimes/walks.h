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

/* Leaves the trace of a thread of `target` in the tracer. */
TRACER_INLINE void runtime_walks_trace(RuntimeWalks *walks)
{
	const RuntimeTarget *target = &walks->target;
	tracer_begin(&walks->tracer, target->runtime, target->bias);
	if (target->runtime == RUNTIME_PYTHON)
		python_walk(&walks->tracer, &walks->python, &target->python);
	else if (target->runtime == RUNTIME_JAVA)
		java_walk(&walks->tracer, &walks->java, &target->java);
	else if (target->runtime == RUNTIME_PHP)
		php_walk(&walks->tracer, &walks->php, &target->php);
	else if (target->runtime == RUNTIME_NODE)
		node_walk(&walks->tracer, &walks->node, &target->node);
}
