/* Why a call failed: a kind for programs, and a message for people. The caller owns the memory. */
#pragma once

#include "libevents/api.h"

typedef enum {
	TALLY_OK = 0,
	TALLY_ERROR_SYSTEM = 1,	       /* any other failed system call */
	TALLY_ERROR_INVALID = 2,       /* a malformed event, list or argument */
	TALLY_ERROR_UNKNOWN_EVENT = 3, /* the message offers the nearest names */
	TALLY_ERROR_UNSUPPORTED = 4,   /* this machine cannot count that, or not in that way */
	TALLY_ERROR_NO_TARGET = 5,     /* no such thread, process, cgroup or user */
	TALLY_ERROR_CPU_OFFLINE = 6,
	TALLY_ERROR_PARANOID = 7,	/* kernel.perf_event_paranoid forbids it */
	TALLY_ERROR_CAPABILITY = 8,	/* it takes a capability, whatever that setting is */
	TALLY_ERROR_SECCOMP = 9,	/* a system call filter blocks perf_event_open */
	TALLY_ERROR_LOCKED_MEMORY = 10, /* a smaller ring may fit */
	TALLY_ERROR_DESCRIPTORS = 11,	/* too many open files */
} TallyErrorKind;

typedef struct {
	TallyErrorKind kind;
	int number;	    /* errno, or 0 */
	char message[1016]; /* what failed and why; further lines give the way out */
} TallyError;

/* True for a lack of privilege, where asking for less (user code only, one process) may work. */
TALLY_API bool tally_error_is_refusal(const TallyError *error);
