/*
 * A trace: the frames that a language's runtime had for one thread at one sample. It is made while
 * the thread stands still and holds all that is needed to name them, since by the time that it is
 * read, their functions may be freed and others put at the same addresses.
 */
#pragma once

#include "daemon/unwind/stretch.h"

enum {
	TRACE_MAX_FRAMES = 1280,
	TRACE_MAX_STRETCHES = 64,
	TRACE_MAX_BYTES = 60 << 10, /* with the stretches, a perf record takes less than 64 KiB */
};

/* Tells a trace from the unwinder's own records, whose first word never has the top bit. */
#define TRACE_TAG UINT64_MAX

typedef enum {
	TRACE_WHOLE, /* also where the thread has no frames */
	TRACE_TOO_DEEP,
	TRACE_BROKEN, /* its frames are not to be believed, though its functions are */
} TraceOutcome;

typedef enum {
	/* `value` is its function's fingerprint, or 0; `number` its place in that function. */
	TRACE_FRAME,
	/* The same, for one that has a native frame of the interpreter's loop to itself. */
	TRACE_FRAME_IN_OWN_LOOP,
	/*
	 * The frames since the previous anchor are run by the native frame that holds address
	 * `value`. Where a thread has several chains of frames, in no order, `number` is the
	 * chain's index.
	 */
	TRACE_ANCHOR,
	/* What fingerprint `value` stands for, in the runtime's own terms. It comes before use. */
	TRACE_FUNCTION,
	/* A frame of code that the runtime generated for its own use. `value` is as for a frame. */
	TRACE_STUB,
	/* The text that a stub's fingerprint stands for. It too comes before use. */
	TRACE_STUB_NAME,
} TraceEntryKind;

typedef struct {
	uint64_t value;
	uint32_t number;
	uint16_t kind;
	uint16_t size; /* of what follows, a multiple of 8 */
} TraceEntry;

/* Describes a string whose bytes were copied into a TRACE_FUNCTION. */
typedef struct {
	uint16_t size; /* in bytes */
	uint8_t width; /* of a character */
	uint8_t is_cut;
} TraceText;

/* The start of a trace. The entries follow it and then the stretches, each with the leaf first. */
typedef struct {
	uint64_t tag;
	uint64_t bias;		  /* of the target that it was made for */
	uint64_t missing_address; /* an address that was needed and not in memory, or 0 */
	uint32_t size;		  /* of the entries */
	uint16_t runtime;
	uint8_t outcome;
	uint8_t stretch_count;
} TraceHeader;

static inline const Stretch *trace_stretches(const TraceHeader *trace)
{
	return (const Stretch *)((const char *)(trace + 1) + trace->size);
}

/* What the collector tells the tracers. */
typedef struct {
	uint64_t secret; /* for fingerprints */
	uint64_t epoch;	 /* it rises when the collector has forgotten functions */
} TraceKeys;
