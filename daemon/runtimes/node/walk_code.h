/*
 * Finds the compiled code around an address, and which inlined calls that address is in. The
 * frame's function cannot be used to find the code: it may have been given other code since, or be
 * running code that was compiled for one loop.
 */
#pragma once

#include "daemon/runtimes/node/walk_function.h"
#include "daemon/runtimes/node/walk_maglev.h"

enum {
	V8_PAGE_SIZE = 256 << 10,
	V8_CODE_ALIGNMENT = 32,
	NODE_CODE_BITS = 11,
	NODE_WINDOW = 1024,
	NODE_MAX_FALSE_STARTS = 8,
	NODE_MAX_INLINED = 32,
};

/* What some earlier trace found for an address. */
typedef struct {
	uint64_t address;
	uint64_t start; /* of its code */
	uint64_t key;	/* of the code that was there */
	uint64_t position;
} NodeCachedAddress;

/* A function on the stack, which is yet to be named. */
typedef struct {
	uint64_t shared;
	uint64_t place;	 /* see walk_positions.h */
	uint64_t anchor; /* 0 if it was inlined into the next */
} NodeCall;

typedef struct NodeCode {
	NodeFunctions functions;
	/* These describe the code that was opened last. */
	uint64_t start, size, table;
	uint64_t data; /* for deoptimisation; of baseline code, its bytecode */
	uint64_t is_maglev;
	uint64_t id, shared, literals, inlinings; /* `shared` is 0 unless it is optimised */
	uint64_t address, key;
	uint64_t position; /* a SourcePosition: an offset in a script, and an inlined call */

	uint64_t is_candidate; /* `start` may be where some code begins */
	union {
		uint8_t bytes[NODE_WINDOW];
		uint64_t words[NODE_WINDOW / 8];
	} window;
	NodeMaglev maglev;
	NodeCachedAddress addresses[1 << NODE_CODE_BITS];
	uint64_t call_count;
	NodeCall calls[TRACE_MAX_FRAMES + 1];
} NodeCode;

/* A page of V8's heap begins with a small number and a pointer or two, as no machine code does. */
TRACER_INLINE bool node_is_in_heap(Tracer *tracer, uint64_t address)
{
	uint64_t head[3];
	return tracer_read(tracer, head, sizeof head, address - address % V8_PAGE_SIZE) &&
	       !(head[0] >> 32) && !((head[1] | head[2]) >> 48) && (head[1] | head[2]) >> 16;
}

/* Opens the code whose instructions begin at `code->start`. False if none do. */
TRACER_FUNCTION int node_open_code(Tracer *tracer, NodeCode *code)
{
	if (!tracer || !code)
		return false;
	NodeHeap *heap = &code->functions.heap;
	const NodeLayout *layout = &heap->target.layout;
	const TracerObject *object = &heap->object;
	uint64_t size = layout->code_size + 4;
	if (!node_read_as(tracer, heap, code->start - layout->instructions_start + 1, size,
			  V8_INSTRUCTIONS) ||
	    (heap->target.types[V8_INSTRUCTIONS] != heap->target.types[V8_CODE] &&
	     !node_read_as(tracer, heap, object_word(object, V8_INSTRUCTIONS_CODE), size, V8_CODE)))
		return false;
	code->size = object_half(object, layout->code_size);
	code->table = object_word(object, layout->code_positions);
	code->data = object_word(object, layout->code_deoptimization);
	code->is_maglev = layout->major == V8_MAGLEV_MAJOR &&
			  object_half(object, V8_CODE_KIND) % 16 == V8_MAGLEV_KIND;

	/* Other kinds of code have something else here, which leads to no function. */
	const TracerObject *data = object;
	code->shared = 0;
	int type = node_read(tracer, heap, code->data, layout->deoptimization_inlinings + 8);
	if (type == NODE_NO_OBJECT || type == heap->target.types[V8_BYTECODE] ||
	    node_integer(object_word(data, V8_ARRAY_LENGTH)) <=
		    (layout->deoptimization_inlinings - V8_ARRAY_ITEMS) >> 3 ||
	    (uint32_t)object_word(data, V8_ARRAY_ITEMS + 8))
		return true;
	code->literals = object_word(data, layout->deoptimization_literals);
	code->inlinings = object_word(data, layout->deoptimization_inlinings);
	code->id = object_word(data, layout->deoptimization_shared - 8);
	code->shared = object_word(data, layout->deoptimization_shared);
	if (layout->major >= 13)
		code->shared = node_member(tracer, code->shared, V8_WRAPPER_SHARED);
	return true;
}

/* Looks back from `code->start`, through one window, for the map with which an object begins. */
static long node_seek_start(uint64_t index, TracerLoop *loop)
{
	(void)index;
	NodeCode *code = loop->walk;
	uint64_t at = code->start - code->functions.heap.target.layout.instructions_start;
	uint64_t offset = at % NODE_WINDOW;
	if (!tracer_read(loop->tracer, &code->window, NODE_WINDOW, at - offset))
		return true;
	for (int i = 0; i < NODE_WINDOW / V8_CODE_ALIGNMENT && offset < NODE_WINDOW; i++) {
		uint64_t map = code->window.words[at_most(offset / 8, NODE_WINDOW / 8 - 1)];
		if (map % 8 == 1 && map >> 24 && !(map >> 48))
			return code->is_candidate = true;
		code->start -= V8_CODE_ALIGNMENT;
		offset -= V8_CODE_ALIGNMENT;
	}
	return false;
}

/* Opens the last code that begins in that page before an address. */
TRACER_INLINE bool node_open_code_before(Tracer *tracer, NodeCode *code, uint64_t address)
{
	code->start = address - address % V8_CODE_ALIGNMENT;
	for (int i = 0; i < NODE_MAX_FALSE_STARTS; i++) {
		code->is_candidate = false;
		tracer_repeat(code->start % V8_PAGE_SIZE / NODE_WINDOW + 1, node_seek_start,
			      &(TracerLoop){ tracer, code });
		if (!code->is_candidate)
			return false;
		if (node_open_code(tracer, code))
			return true;
		code->start -= V8_CODE_ALIGNMENT;
	}
	return false;
}

/* Opens the code that holds an address. False if there is none. */
TRACER_FUNCTION int node_find_code(Tracer *tracer, NodeCode *code, uint64_t address)
{
	if (!tracer || !code)
		return false;
	NodeCachedAddress *cached =
		&code->addresses[tracer_mix(0, address) >> (64 - NODE_CODE_BITS)];
	code->start = cached->start;
	if (cached->address != address || !node_open_code(tracer, code) ||
	    address - code->start >= code->size) {
		if (!node_is_in_heap(tracer, address) ||
		    !node_open_code_before(tracer, code, address) ||
		    address - code->start >= code->size)
			return false;
		*cached = (NodeCachedAddress){ address, code->start, 0, 0 };
	}
	code->address = address;
	code->key = tracer_mix(tracer_mix(tracer_mix(tracer->tid, code->id), code->table),
			       code->shared);
	if (code->shared && !code->is_maglev && cached->key != code->key) {
		cached->key = code->key;
		cached->position = node_find_position(tracer, &code->functions.heap,
						      &code->functions.positions, code->table,
						      address - code->start);
	}
	code->position = cached->position;
	return true;
}

/*
 * Notes a call, or returns false when there is no room. `calls` holds one more than a trace can, so
 * that a deeper stack is marked as cut.
 */
TRACER_INLINE bool node_note_call(NodeCode *code, uint64_t shared, uint64_t place, uint64_t anchor)
{
	if (code->call_count > TRACE_MAX_FRAMES)
		return false;
	code->calls[at_most(code->call_count++, TRACE_MAX_FRAMES)] =
		(NodeCall){ shared, place, anchor };
	return true;
}

/* Notes the function of `code->position`, and moves that to the call which inlined it. */
static long node_note_inlined(uint64_t index, TracerLoop *loop)
{
	(void)index;
	Tracer *tracer = loop->tracer;
	NodeCode *code = loop->walk;
	uint64_t inlining = (uint16_t)(code->position >> 31);
	struct {
		uint64_t position;
		int32_t literal; /* negative where the function was inlined into itself */
	} call;
	if (!inlining || !tracer_read(tracer, &call, sizeof call,
				      node_address(code->inlinings) + V8_ARRAY_ITEMS +
					      (inlining - 1) * sizeof call))
		return true;
	uint64_t shared = call.literal < 0
				  ? code->shared
				  : node_member(tracer, code->literals,
						V8_ARRAY_ITEMS + 8 * (uint64_t)call.literal);
	uint64_t offset = node_script_offset(code->position);
	code->position = call.position;
	return tracer_stop_if(!node_note_call(code, shared, offset, 0));
}

static long node_note_maglev_call(uint64_t index, TracerLoop *loop)
{
	NodeCode *code = loop->walk;
	const NodeMaglevCalls *found = &code->maglev.found;
	uint32_t call = found->calls[at_most(found->count - 1 - index, NODE_MAGLEV_DEPTH - 1)];
	uint64_t shared = node_member(loop->tracer, code->literals,
				      V8_ARRAY_ITEMS + 8 * (call >> NODE_MAGLEV_OFFSET_BITS));
	return tracer_stop_if(!node_note_call(
		code, shared, NODE_IN_BYTECODE + call % (1 << NODE_MAGLEV_OFFSET_BITS), 0));
}

/* As node_note_optimised(), for an address that is the last byte of a call. */
TRACER_INLINE bool node_note_maglev(Tracer *tracer, NodeCode *code, uint64_t anchor)
{
	NodeMaglev *maglev = &code->maglev;
	uint64_t key = tracer_mix(code->key, code->address);
	NodeMaglevCalls *known = &maglev->known[key >> (64 - NODE_MAGLEV_BITS)];
	if (known->key != key) {
		maglev->wanted = code->address + 1 - code->start;
		if (!node_find_maglev_calls(tracer, maglev, code->start + code->size, code->data))
			return tracer_mark_broken(tracer);
		*known = maglev->found;
		known->key = key;
	}
	maglev->found = *known;
	if (!known->count)
		return node_note_call(code, code->shared, NODE_NO_POSITION, anchor);
	tracer_repeat(known->count, node_note_maglev_call, &(TracerLoop){ tracer, code });
	NodeCall *outermost = &code->calls[at_most(code->call_count - 1, TRACE_MAX_FRAMES)];
	if (code->call_count > TRACE_MAX_FRAMES)
		return false;
	outermost->anchor = anchor;
	return node_address(outermost->shared) == node_address(code->shared) ||
	       tracer_mark_broken(tracer);
}

/* Notes the calls in the code that was found last. False as node_note_call(). */
TRACER_INLINE bool node_note_optimised(Tracer *tracer, NodeCode *code, uint64_t anchor)
{
	tracer_repeat(NODE_MAX_INLINED, node_note_inlined, &(TracerLoop){ tracer, code });
	if ((uint16_t)(code->position >> 31) && code->call_count <= TRACE_MAX_FRAMES)
		return tracer_mark_broken(tracer);
	return node_note_call(code, code->shared, node_script_offset(code->position), anchor);
}
