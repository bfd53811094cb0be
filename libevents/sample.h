/* The fields of a PERF_RECORD_SAMPLE, whose layout depends on the counter's attr. */
#pragma once

#include "libevents/ring.h"

/* What the attr's sample_type left out is zero. Pointers point into the record. */
typedef struct {
	size_t size;
	uint16_t misc; /* PERF_RECORD_MISC_* */
	uint32_t pid, tid, cpu;
	uint64_t id, stream_id;
	uint64_t ip, time, address, period;
	const uint64_t *callchain; /* with its PERF_CONTEXT_* markers */
	size_t callchain_length;
	const void *raw;
	size_t raw_size;
	uint64_t registers_abi;	   /* PERF_SAMPLE_REGS_ABI_* */
	const uint64_t *registers; /* the user's: one for each bit of sample_regs_user */
	const void *stack;	   /* the user's, from its stack pointer up */
	size_t stack_size;	   /* the bytes that the kernel could copy */
	uint64_t weight, data_source;
	uint64_t cgroup;    /* the inode number of its directory */
	uint64_t page_size; /* in bytes, of the page at `address`; 0 when it is not mapped */
} TallySample;

/* False when the record is not a sample, or is shorter than `attr` implies. */
TALLY_API bool tally_sample_decode(const struct perf_event_attr *attr,
				   const struct perf_event_header *record, TallySample *sample);

/*
 * Takes the next sample from the ring, and drops other records on the way. False when there is
 * none. The sample is valid until the next call. Do not mix this with tally_ring_peek() on one
 * ring.
 */
TALLY_API bool tally_ring_next_sample(TallyRing *ring, TallySample *sample);
