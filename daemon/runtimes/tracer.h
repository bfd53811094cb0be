/*
 * What a runtime's walk writes a trace with. The BPF program and user space both compile this and
 * the walks, each with its own tracer_read(). The memory that they read is untrusted.
 */
#pragma once

#include "daemon/runtimes/trace.h"
#include "daemon/unwind/registers.h"
#include "libsample/store/reasons.h"

#define TRACER_INLINE static inline __attribute__((always_inline))
#ifdef __bpf__
/*
 * A TRACER_FUNCTION is verified once and on its own, so it has to check its pointers for NULL.
 * Linux 6.1 allows chains of 8 calls, the program and the steps of loops included. In a
 * tracepoint's program, the verifier mistakes a pointer to a structure without a tag for the
 * context, so the arguments' types have tags.
 */
#define TRACER_FUNCTION __attribute__((noinline))
#else
#define TRACER_FUNCTION static
#endif

enum {
	TRACER_SENT_BITS = 12,
	TRACER_MAX_HASHED = 512,
	TRACER_MAX_STUB_NAME = 48,
	TRACER_MAX_FUNCTION = 20 << 10,
	/* Functions may fill this much of a trace, which leaves room for a deep stack. */
	TRACER_FUNCTION_ROOM = 32 << 10,
};

/*
 * One for each CPU. It starts as zeroes, and its user sets the first five members for each trace.
 */
typedef struct Tracer {
	uint64_t thread_pointer; /* within a page above what pthread_self() gives the thread */
	uint64_t tid;
	uint64_t seed;	/* a secret for each user, so that none can forge another's fingerprints */
	uint64_t epoch; /* when it changes, every function is sent again */
	/*
	 * The thread's registers, with no bit set in `in_memory`. For a runtime with stretches they
	 * may be those of an outer frame, if only native frames lie inside that.
	 */
	Registers registers;

	uint64_t serial; /* of the trace */
	uint64_t frames;
	uint64_t hash;
	uint64_t words[TRACER_MAX_HASHED / 8 + 1];
	Stretch stretches[TRACE_MAX_STRETCHES];
	TraceHeader header;
	uint8_t entries[TRACE_MAX_BYTES + TRACE_MAX_STRETCHES * sizeof(Stretch)];
	uint64_t sent[1 << TRACER_SENT_BITS];
} Tracer;

/* Reads all of the bytes from the process, or returns false. */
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

/* What a step of a loop returns. The verifier must see a 0 or 1, which clang may take as known. */
TRACER_INLINE long tracer_stop_if(bool stops)
{
	return (long)at_most(stops, 1);
}

TRACER_INLINE uint64_t tracer_word(Tracer *tracer, uint64_t address)
{
	uint64_t word;
	return tracer_read(tracer, &word, sizeof word, address) ? word : 0;
}

/* The first bytes of one of the runtime's objects. Offsets are below 256. */
typedef union {
	uint8_t bytes[256];
	uint32_t halves[64];
	uint64_t words[32];
} TracerObject;

TRACER_INLINE uint64_t object_word(const TracerObject *object, uint8_t offset)
{
	return object->words[offset / 8];
}

TRACER_INLINE uint32_t object_half(const TracerObject *object, uint8_t offset)
{
	return object->halves[offset / 4];
}

/* Marks the trace's frames as not to be trusted. Always false. */
TRACER_INLINE bool tracer_mark_broken(Tracer *tracer)
{
	tracer->header.outcome = TRACE_BROKEN;
	return false;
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
		tracer->header.missing_address = address;
		return false;
	}
	uint64_t hash = tracer->hash;
	/* Clang would count down to 0, and the verifier of Linux 6.1 cannot see that that ends. */
	for (uint64_t i = 0; i <= size / 8; i++) {
		__asm__ volatile("" : "+r"(i));
		hash = tracer_mix(hash, tracer->words[i]);
	}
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

/* Whether a trace in this epoch has already described the function. */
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

TRACER_INLINE void tracer_add_description(Tracer *tracer, TraceEntryKind kind, uint64_t fingerprint,
					  uint64_t size)
{
	uint64_t at = at_most(tracer->header.size, TRACER_FUNCTION_ROOM);
	size = (size + 7) & ~(uint64_t)7;
	*(TraceEntry *)&tracer->entries[at] = (TraceEntry){ fingerprint, 0, kind, size };
	tracer->header.size = at + sizeof(TraceEntry) + size;
	*tracer_sent_slot(tracer, fingerprint) = fingerprint + tracer->epoch;
}

/* Adds what was written at tracer_function_room(). */
TRACER_INLINE void tracer_add_function(Tracer *tracer, uint64_t fingerprint, uint64_t size)
{
	tracer_add_description(tracer, TRACE_FUNCTION, fingerprint, size);
}

/* Adds the frame of a stub, whose name is the C string at that address. False as tracer_add(). */
TRACER_FUNCTION int tracer_add_stub(Tracer *tracer, uint64_t name)
{
	if (!tracer)
		return false;
	uint8_t *text = tracer_function_room(tracer);
	if (!text || !tracer_read(tracer, text, TRACER_MAX_STUB_NAME, name)) {
		tracer->header.missing_address = text ? name : tracer->header.missing_address;
		return tracer_add(tracer, TRACE_STUB, 0, 0);
	}
	uint64_t hash = tracer->seed;
	for (uint64_t i = 0; i < TRACER_MAX_STUB_NAME && text[i]; i++)
		hash = tracer_mix(hash, text[i]);
	hash |= 1;
	if (!tracer_has_sent(tracer, hash))
		tracer_add_description(tracer, TRACE_STUB_NAME, hash, TRACER_MAX_STUB_NAME);
	return tracer_add(tracer, TRACE_STUB, hash, 0);
}

/* The frames from now on are those of a stretch. False when the trace has no room for it. */
TRACER_INLINE bool tracer_open_stretch(Tracer *tracer, uint64_t sp)
{
	uint64_t count = at_most(tracer->header.stretch_count, TRACE_MAX_STRETCHES);
	if (count == TRACE_MAX_STRETCHES || tracer->frames >= TRACE_MAX_FRAMES)
		return false;
	tracer->stretches[count % TRACE_MAX_STRETCHES] =
		(Stretch){ .sp = sp, .first_frame = tracer->frames, .cut = CUT_TOO_DEEP };
	tracer->header.stretch_count = count + 1;
	return true;
}

/*
 * The stretch that was opened last. A walk gives it either its caller or the reason why it has
 * none.
 */
TRACER_INLINE Stretch *tracer_stretch(Tracer *tracer)
{
	return &tracer->stretches[at_most(tracer->header.stretch_count - 1,
					  TRACE_MAX_STRETCHES - 1)];
}

/*
 * Confirms the frames so far as the open stretch's. Later ones are kept only if this is called
 * again.
 */
TRACER_INLINE void tracer_keep_frames(Tracer *tracer)
{
	Stretch *stretch = tracer_stretch(tracer);
	stretch->frame_count = at_most(tracer->frames, TRACE_MAX_FRAMES) - stretch->first_frame;
}

TRACER_INLINE void tracer_close_stretch(Tracer *tracer, uint64_t pc, uint64_t sp, uint64_t fp)
{
	Stretch *stretch = tracer_stretch(tracer);
	stretch->caller_pc = pc;
	stretch->caller_sp = sp;
	stretch->caller_fp = fp;
	stretch->cut = CUT_NONE;
	tracer_keep_frames(tracer);
}

/* Completes the trace, which starts at `header`, and gives its size. */
TRACER_INLINE uint64_t tracer_end(Tracer *tracer)
{
	uint64_t size = at_most(tracer->header.size, TRACE_MAX_BYTES);
	uint64_t count = at_most(tracer->header.stretch_count, TRACE_MAX_STRETCHES);
	for (uint64_t i = 0; i < count; i++)
		((Stretch *)&tracer->entries[size])[i] = tracer->stretches[i];
	return sizeof(TraceHeader) + size + count * sizeof(Stretch);
}
