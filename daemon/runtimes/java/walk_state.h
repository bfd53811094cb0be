/* What the parts of the walk of a HotSpot thread share. */
#pragma once

#include "daemon/runtimes/java/layout.h"
#include "daemon/runtimes/tracer.h"

enum {
	JAVA_MAX_HEAPS = 4,
	JAVA_METHOD_BITS = 6,
	JAVA_SITE_BITS = 10,
	JAVA_SITE_FRAMES = 6,
	/* Nothing that belongs to one frame lies further than this from its stack pointer. */
	JAVA_LARGEST_FRAME = 1 << 20,
};

/* The first bytes of one of the JVM's structures. */
typedef union {
	uint8_t bytes[JAVA_MAX_OBJECT];
	uint16_t shorts[JAVA_MAX_OBJECT / 2];
	uint32_t ints[JAVA_MAX_OBJECT / 4];
	uint64_t words[JAVA_MAX_OBJECT / 8];
} JavaObject;

TRACER_INLINE uint16_t java_short(const JavaObject *object, uint64_t offset)
{
	return object->shorts[offset % JAVA_MAX_OBJECT / 2];
}

TRACER_INLINE uint32_t java_int(const JavaObject *object, uint64_t offset)
{
	return object->ints[offset % JAVA_MAX_OBJECT / 4];
}

TRACER_INLINE uint64_t java_word(const JavaObject *object, uint64_t offset)
{
	return object->words[offset % JAVA_MAX_OBJECT / 8];
}

/*
 * As tracer_read(), but asks for a missing page to be brought in. It is for memory that the JVM
 * itself may never have touched, as in its archive of shared classes.
 */
TRACER_INLINE bool java_read(Tracer *tracer, void *buffer, uint64_t size, uint64_t address)
{
	if (tracer_read(tracer, buffer, size, address))
		return true;
	tracer->header.missing_address = address;
	return false;
}

TRACER_INLINE uint64_t java_read_word(Tracer *tracer, uint64_t address)
{
	return java_read(tracer, tracer->words, 8, address) ? tracer->words[0] : 0;
}

TRACER_INLINE bool java_read_object(Tracer *tracer, JavaObject *object, uint64_t size,
				    uint64_t address)
{
	return java_read(tracer, object, at_most(size, JAVA_MAX_OBJECT), address);
}

typedef struct {
	uint64_t start, size;
	uint64_t segment_map, segment_bits;
} JavaHeap;

/* The characters of one of the JVM's Symbols. */
typedef struct JavaText {
	uint64_t address, length, hash;
} JavaText;

typedef struct {
	uint64_t address;
	uint64_t serial;      /* of the trace that filled it; stale in any other */
	uint64_t fingerprint; /* 0 when its names cannot be read */
	uint64_t code, code_size;
} JavaMethod;

/* A return address in a compiled method, with the methods that are inlined there. */
typedef struct {
	uint64_t key; /* the address ^ the JVM's id; 0 while it is being filled in */
	uint64_t blob;
	uint32_t compile_id; /* which no other code of that JVM has */
	uint16_t frame_words, count;
	uint64_t fingerprints[JAVA_SITE_FRAMES];
	uint16_t places[JAVA_SITE_FRAMES];
} JavaSite;

/* How much of a frame is on the stack: in a prologue or an epilogue, not all of it. */
typedef struct {
	uint32_t size; /* up to the caller's stack pointer */
	uint16_t has_return_address, has_frame_pointer;
} JavaShape;

typedef enum {
	JAVA_AT_SAMPLE, /* anywhere, and the tracer's registers are this frame's */
	JAVA_AT_RETURN,
	JAVA_AT_POLL, /* stopped for a safepoint, maybe on its way out of a method */
} JavaPosition;

typedef struct JavaWalk {
	/* These hold for as long as the same JVM is traced. */
	JavaTarget target;
	JavaHeap heaps[JAVA_MAX_HEAPS];
	uint64_t interpreter_queue, interpreter_start, interpreter_name;
	uint64_t call_stub_return;
	uint64_t thread_slot; /* from the thread pointer, where a JavaThread was last found */

	/*
	 * Read for each trace: the JVM gives back the unused end once it has made the interpreter.
	 */
	uint64_t interpreter_size;

	/* The frame to step out of next. */
	uint64_t pc, sp, fp;
	uint64_t position; /* a JavaPosition */
	uint64_t follows_stub;
	JavaShape shape;

	uint64_t blob;
	uint64_t parts[JAVA_PART_COUNT];
	uint64_t scope; /* the next to decode, as an offset; 0 at the end */
	uint64_t pool, pool_serial;
	uint64_t pool_length;
	JavaText class, name, file;
	uint64_t lines, lines_size;
	JavaObject header; /* of the blob */
	JavaObject object;
	JavaObject nearby; /* code around the pc, or words around the frame pointer */
	JavaMethod methods[1 << JAVA_METHOD_BITS];
	JavaSite sites[1 << JAVA_SITE_BITS];
} JavaWalk;

TRACER_INLINE void java_return_to(JavaWalk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
	walk->pc = machine_code_address(HOST_MACHINE, pc);
	walk->sp = sp;
	walk->fp = fp;
	walk->position = JAVA_AT_RETURN;
}

/* The outcome of a step to a frame's caller. */
typedef enum {
	JAVA_STEP_FAILED,
	JAVA_STEP_TAKEN,
	JAVA_STEP_TOO_DEEP,
	JAVA_STEP_AT_BARRIER, /* the callers are a virtual thread's, and on the heap */
} JavaStep;

/* Leaves the frame by `walk->shape`. The caller's frame pointer lies below the return address. */
TRACER_FUNCTION int java_step_by_shape(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return JAVA_STEP_FAILED;
	JavaShape shape = walk->shape;
	uint64_t sp = walk->sp + shape.size, *saved = tracer->words;
	saved[1] = tracer->registers.values[ARM64_LR];
	if (shape.has_return_address && (!shape.size || !tracer_read(tracer, saved, 16, sp - 16)))
		return JAVA_STEP_FAILED;
	java_return_to(walk, saved[1], sp, shape.has_frame_pointer ? saved[0] : walk->fp);
	return JAVA_STEP_TAKEN;
}

TRACER_INLINE JavaShape java_whole_frame(uint64_t size)
{
	return (JavaShape){ size < JAVA_LARGEST_FRAME ? size : 0, true, true };
}

/* The shape of a frame whose frame pointer points at the saved frame pointer. */
TRACER_INLINE JavaShape java_frame_by_pointer(const JavaWalk *walk)
{
	return java_whole_frame(walk->fp >= walk->sp ? walk->fp + 16 - walk->sp : 0);
}
