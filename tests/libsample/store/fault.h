/* Makes one of the store's system calls go wrong. The linker sends them through fault.c. */
#pragma once

#include <stdbool.h>

typedef enum {
	FAIL_ONCE,
	FAIL_FOR_A_WHILE,
	SHORT_WRITE,
	SHORT_WRITE_THEN_FAIL,
	DIE, /* the process exits with FAULT_EXIT_STATUS, half way through a write */
} FaultKind;

enum {
	FAULT_EXIT_STATUS = 77
};

typedef struct {
	FaultKind kind;
	int cause;
	unsigned first; /* the call that goes wrong, from 1; 0 for none */
	unsigned calls;
	unsigned syncs;
	bool with_unlinks; /* whether those count as calls too */
} Fault;

/* Each test runs in a process of its own. */
extern Fault fault;
