/* What signal_watch.bpf.c reports of a process that a signal ends. */
#pragma once

#include "daemon/collect/waits/wait_records.h"

/* Tells these records from the unwinder's and from traces, which share their ring. */
#define DEATH_TAG (UINT64_MAX - 2)

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
/* ILL, TRAP, ABRT, BUS, FPE, SEGV and SYS, which have these numbers on both architectures. */
#define CRASH_SIGNALS                                                                    \
	(SIGNAL_BIT(4) | SIGNAL_BIT(5) | SIGNAL_BIT(6) | SIGNAL_BIT(7) | SIGNAL_BIT(8) | \
	 SIGNAL_BIT(11) | SIGNAL_BIT(31))

typedef struct {
	uint64_t cgroup;
	uint64_t pid; /* 0 outside our pid namespace */
	char comm[COMM_SIZE];
} ReportedProcess;

typedef enum {
	SENT_BY_KERNEL,
	SENT_BY_FAULT,
	SENT_BY_ITSELF,
	SENT_BY_OTHER,
} Sender;

/* A signal as it was sent. */
typedef struct {
	uint64_t time;
	uint64_t sender; /* a Sender */
	uint64_t address;
	ReportedProcess other;
} SentSignal;

typedef struct {
	uint64_t tag;
	ReportedProcess victim;
	SentSignal sent;
	uint64_t most_pages; /* the most pages that it had resident */
	uint32_t signal;
	bool is_oom;
	bool has_stack; /* the unwinder's record of the stack comes just before this one */
} DeathReport;
