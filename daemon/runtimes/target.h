/* What a walk has to know of a process: which runtime it has, where, and how that is laid out. */
#pragma once

#include "daemon/runtimes/java/layout.h"
#include "daemon/runtimes/php/layout.h"
#include "daemon/runtimes/python/layout.h"

#include <stdbool.h>

/* The rows of table.c, and the cases of walks.h. */
typedef enum {
	RUNTIME_PYTHON,
	RUNTIME_JAVA,
	RUNTIME_PHP,
	RUNTIME_COUNT
} RuntimeId;

/* Whether its frames lie on the native stack. Else they are on a heap, and native frames run them.
 */
static inline bool runtime_has_stretches(uint64_t runtime)
{
	return runtime == RUNTIME_JAVA;
}

typedef struct {
	uint64_t bias; /* what to add to the addresses of the runtime's ELF */
	uint64_t runtime;
	union {
		PythonTarget python;
		JavaTarget java;
		PhpTarget php;
	};
} RuntimeTarget;
