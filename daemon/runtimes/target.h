/* What a walk has to know of a process: which runtime it has, where, and how that is laid out. */
#pragma once

#include "daemon/runtimes/python/layout.h"

/* The rows of table.c, and the cases of walks.h. */
typedef enum {
	RUNTIME_PYTHON,
	RUNTIME_COUNT
} RuntimeId;

typedef struct {
	uint64_t bias; /* what to add to the addresses of the runtime's ELF */
	uint64_t runtime;
	union {
		PythonTarget python;
	};
} RuntimeTarget;
