/* The memory that sample_filter.bpf.c shares with sample_filter.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	FILTER_MAX_ROOTS = 64,
	FILTER_MAX_TASKS = 32768,
};

/* A process, as its own pid namespace knows it. */
typedef struct {
	uint64_t device, inode; /* of that namespace; the device as the kernel encodes it */
	uint32_t pid;
} FilterRoot;

/*
 * The kernel drops a timer's sample, and tells nobody, when it comes while another BPF program or a
 * call on a map is at work. The next one is then a whole number of periods late. A timer that was
 * merely held up is late by any amount.
 */
typedef struct {
	uint64_t periods; /* that had no sample */
	uint64_t whole_delays, other_delays;
} MissedTicks;

typedef struct {
	uint64_t timer_period; /* in ns; 0 where missed ticks cannot be told from excluded ones */
	MissedTicks missed;
	uint32_t is_full;    /* there are more tasks than FILTER_MAX_TASKS, so all pass */
	uint32_t root_count; /* with 0, all pass */
	FilterRoot roots[FILTER_MAX_ROOTS];
} FilterState;
