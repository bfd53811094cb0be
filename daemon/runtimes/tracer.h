/*
 * What a runtime's walk writes a trace with. The BPF program and user space both compile this and
 * the walks, each with its own tracer_read(). The memory that they read is untrusted.
 */
#pragma once

#include "daemon/runtimes/trace.h"

#define TRACER_INLINE static inline __attribute__((always_inline))
#ifdef __bpf__
/* Such a function is verified once and on its own, so it has to check its pointers for NULL. */
#define TRACER_FUNCTION __attribute__((noinline))
#else
#define TRACER_FUNCTION static
#endif

enum {
	TRACER_SENT_BITS = 12,
	TRACER_MAX_HASHED = 512,
	TRACER_MAX_FUNCTION = 20 << 10,
	/* Functions may fill this much of a trace, which leaves room for a deep stack. */
	TRACER_FUNCTION_ROOM = 32 << 10,
};

/* One for each CPU. It starts as zeroes, and its user sets the first four for each trace. */
typedef struct {
	uint64_t thread_pointer; /* within a page above what pthread_self() gives the thread */
	uint64_t tid;
	uint64_t seed;	/* a secret for each user, so that none can forge another's fingerprints */
	uint64_t epoch; /* when it changes, every function is sent again */

	uint64_t serial; /* of the trace */
	uint64_t frames;
	uint64_t hash;
	uint64_t words[TRACER_MAX_HASHED / 8 + 1];
	TraceHeader header;
	uint8_t entries[TRACE_MAX_BYTES + sizeof(TraceEntry)];
	uint64_t sent[1 << TRACER_SENT_BITS];
} Tracer;

/* All of the bytes or none. */
static bool tracer_read(Tracer *tracer, void *buffer, uint64_t size, uint64_t address);

/* Gives a step of a loop its tracer, and the state of the runtime's walk. */
typedef struct {
	Tracer *tracer;
	void *walk;
} TracerLoop;

/* Calls `step` at most `limit` times, until it returns nonzero. */
static void tracer_repeat(uint32_t limit, long (*step)(uint64_t index, TracerLoop *loop),
			  TracerLoop *loop);

/* `value`, or `limit` if that is less, in a way that the compiler cannot hide from the verifier. */
TRACER_INLINE uint64_t at_most(uint64_t value, uint64_t limit)
{
	__asm__ volatile("" : "+r"(value));
	if (value > limit)
		value = limit;
	__asm__ volatile("" : "+r"(value));
	return value;
}

TRACER_INLINE uint64_t tracer_word(Tracer *tracer, uint64_t address)
{
	uint64_t word;
	return tracer_read(tracer, &word, sizeof word, address) ? word : 0;
}

TRACER_INLINE void tracer_begin(Tracer *tracer, uint16_t runtime, uint64_t bias)
{
	tracer->serial++;
	tracer->frames = 0;
	tracer->header = (TraceHeader){ .tag = TRACE_TAG, .bias = bias, .runtime = runtime };
}

TRACER_INLINE uint64_t tracer_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

/* Mixes bytes of the process into `hash`, up to TRACER_MAX_HASHED of them. */
TRACER_FUNCTION int tracer_hash(Tracer *tracer, uint64_t address, uint64_t size)
{
	if (!tracer)
		return false;
	size = at_most(size, TRACER_MAX_HASHED);
	tracer->words[size / 8] = 0;
	if (!tracer_read(tracer, tracer->words, size, address)) {
		tracer->header.absent = address;
		return false;
	}
	uint64_t hash = tracer->hash;
	for (uint64_t i = 0; i <= size / 8; i++)
		hash = tracer_mix(hash, tracer->words[i]);
	tracer->hash = hash;
	return true;
}

/* False when the trace is full. */
TRACER_INLINE bool tracer_add(Tracer *tracer, TraceEntryKind kind, uint64_t value, uint32_t number)
{
	uint64_t size = at_most(tracer->header.size, TRACE_MAX_BYTES);
	if (size > TRACE_MAX_BYTES - sizeof(TraceEntry) ||
	    (kind != TRACE_ANCHOR && tracer->frames++ >= TRACE_MAX_FRAMES)) {
		tracer->header.outcome = TRACE_TOO_DEEP;
		return false;
	}
	*(TraceEntry *)&tracer->entries[size] = (TraceEntry){ value, number, kind, 0 };
	tracer->header.size = size + sizeof(TraceEntry);
	return true;
}

TRACER_INLINE uint64_t *tracer_sent_slot(Tracer *tracer, uint64_t fingerprint)
{
	return &tracer->sent[fingerprint >> (64 - TRACER_SENT_BITS)];
}

TRACER_INLINE bool tracer_has_sent(Tracer *tracer, uint64_t fingerprint)
{
	return *tracer_sent_slot(tracer, fingerprint) == fingerprint + tracer->epoch;
}

/* Where to describe a function, in at most TRACER_MAX_FUNCTION bytes; 0 when there is no room. */
TRACER_INLINE uint8_t *tracer_function_room(Tracer *tracer)
{
	uint64_t size = at_most(tracer->header.size, TRACER_FUNCTION_ROOM);
	return size < TRACER_FUNCTION_ROOM ? &tracer->entries[size + sizeof(TraceEntry)] : 0;
}

/* Adds what was written there. */
TRACER_INLINE void tracer_add_function(Tracer *tracer, uint64_t fingerprint, uint64_t size)
{
	uint64_t at = at_most(tracer->header.size, TRACER_FUNCTION_ROOM);
	size = (size + 7) & ~(uint64_t)7;
	*(TraceEntry *)&tracer->entries[at] = (TraceEntry){ fingerprint, 0, TRACE_FUNCTION, size };
	tracer->header.size = at + sizeof(TraceEntry) + size;
	*tracer_sent_slot(tracer, fingerprint) = fingerprint + tracer->epoch;
}
