/* What a walk has to know of a process: which runtime it has, where, and how that is laid out. */
#pragma once

#include "daemon/runtimes/java/layout.h"
#include "daemon/runtimes/node/layout.h"
#include "daemon/runtimes/php/layout.h"
#include "daemon/runtimes/python/layout.h"

#include <stdbool.h>

/*
 * The rows of table.c. Each runtime has a NAME_walk(), and a member NAME in RuntimeTarget and in
 * RuntimeWalks.
 */
#define FOR_EACH_RUNTIME(ROW)       \
	ROW(RUNTIME_PYTHON, python) \
	ROW(RUNTIME_JAVA, java)     \
	ROW(RUNTIME_PHP, php)       \
	ROW(RUNTIME_NODE, node)

#define RUNTIME_ID(id, name) id,
typedef enum {
	FOR_EACH_RUNTIME(RUNTIME_ID) RUNTIME_COUNT
} RuntimeId;

/* A set of runtimes has a bit for each. */
#define ALL_RUNTIMES ((1U << RUNTIME_COUNT) - 1)

typedef enum {
	FRAMES_ON_HEAP,	     /* native frames run them: see interleave.h */
	FRAMES_IN_STRETCHES, /* on the native stack, for only the runtime to walk: splice.h */
	FRAMES_WITH_RECORDS, /* on the native stack, with frame pointers: overlay.h */
} RuntimeFrames;

static inline RuntimeFrames runtime_frames(uint64_t runtime)
{
	return runtime == RUNTIME_JAVA	 ? FRAMES_IN_STRETCHES
	       : runtime == RUNTIME_NODE ? FRAMES_WITH_RECORDS
					 : FRAMES_ON_HEAP;
}

static inline bool runtime_has_stretches(uint64_t runtime)
{
	return runtime_frames(runtime) == FRAMES_IN_STRETCHES;
}

typedef struct {
	uint64_t bias; /* what to add to the addresses of the runtime's ELF */
	uint64_t runtime;
	union {
		PythonTarget python;
		JavaTarget java;
		PhpTarget php;
		NodeTarget node;
	};
} RuntimeTarget;
