/*
 * Finds the optimised code around an address, and which inlined calls that address is in. A
 * function does not lead to it: it may have been given other code since, or run a loop's own.
 */
#pragma once

#include "daemon/runtimes/node/walk_function.h"

enum {
	V8_PAGE_SIZE = 256 << 10,
	V8_CODE_ALIGNMENT = 32,
	NODE_CODE_BITS = 11,
	NODE_WINDOW = 1024,
	NODE_MAX_FALSE_STARTS = 8,
	NODE_MAX_TABLE = 64 << 10,
	NODE_MAX_INLINED = 32,
};

/* What some earlier trace found for an address. */
typedef struct {
	uint64_t address;
	uint64_t start; /* of its code */
	uint64_t key;	/* of the code that was there */
	uint64_t position;
} NodePlace;

/* A function on the stack, which is yet to be named. */
typedef struct {
	uint64_t shared;
	uint64_t offset; /* in its script */
	uint64_t anchor; /* 0 if it was inlined into the next */
} NodeCall;

typedef struct NodeCode {
	NodeFunctions functions;
	/* Of the code that was opened last. */
	uint64_t start, size, table;
	uint64_t id, shared, literals, inlinings;
	uint64_t position; /* a SourcePosition: an offset in a script, and an inlined call */

	uint64_t is_candidate; /* `start` may be where some code begins */
	struct {
		uint64_t wanted, offset;
		uint64_t number, bits;
		uint64_t has_offset;
	} decoder;
	TracerObject deoptimization;
	union {
		uint8_t bytes[NODE_WINDOW];
		uint64_t words[NODE_WINDOW / 8];
	} window;
	NodePlace places[1 << NODE_CODE_BITS];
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

	/* Other kinds of code have something else here, which leads to no function. */
	TracerObject *data = &code->deoptimization;
	code->shared = 0;
	if (!tracer_read(tracer, data, (uint8_t)(layout->deoptimization_inlinings + 8),
			 node_address(object_word(object, layout->code_deoptimization))) ||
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

/* Looks back from `code->start` for the map with which an object begins. */
static long node_seek_start(uint64_t index, TracerLoop *loop)
{
	NodeCode *code = loop->walk;
	uint64_t at = code->start - code->functions.heap.target.layout.instructions_start;
	uint64_t offset = at % NODE_WINDOW;
	if ((!index || offset >= NODE_WINDOW - V8_CODE_ALIGNMENT) &&
	    !tracer_read(loop->tracer, &code->window, NODE_WINDOW, at - offset))
		return true;
	uint64_t map = code->window.words[offset / 8];
	code->is_candidate = map % 8 == 1 && map >> 24 && !(map >> 48);
	if (!code->is_candidate)
		code->start -= V8_CODE_ALIGNMENT;
	return code->is_candidate;
}

/* Opens the last code that begins in that page before an address. */
TRACER_INLINE bool node_open_code_before(Tracer *tracer, NodeCode *code, uint64_t address)
{
	code->start = address - address % V8_CODE_ALIGNMENT;
	for (int i = 0; i < NODE_MAX_FALSE_STARTS; i++) {
		code->is_candidate = false;
		tracer_repeat(code->start % V8_PAGE_SIZE / V8_CODE_ALIGNMENT, node_seek_start,
			      &(TracerLoop){ tracer, code });
		if (!code->is_candidate)
			return false;
		if (node_open_code(tracer, code))
			return true;
		code->start -= V8_CODE_ALIGNMENT;
	}
	return false;
}

/* The table has pairs of numbers, seven bits a byte: a change of offset, and one of position. */
static long node_decode_byte(uint64_t index, TracerLoop *loop)
{
	NodeCode *code = loop->walk;
	typeof(code->decoder) *decoder = &code->decoder;
	enum {
		PIECE = 256
	};
	uint64_t at = node_address(code->table) + V8_ARRAY_ITEMS + index;
	if ((!index || at % PIECE == 0) &&
	    !tracer_read(loop->tracer, &code->window, PIECE, at - at % PIECE)) {
		code->position = 0;
		return true;
	}
	uint8_t byte = code->window.bytes[at % PIECE];
	uint64_t number = decoder->number | (uint64_t)(byte & 0x7f) << decoder->bits % 64;
	bool is_last = byte < 0x80;
	decoder->number = is_last ? 0 : number;
	decoder->bits = is_last ? 0 : decoder->bits + 7;
	if (!is_last)
		return false;
	if (decoder->has_offset)
		code->position += number >> 1 ^ -(number & 1);
	else
		decoder->offset +=
			number >> code->functions.heap.target.layout.position_flag_bits % 8;
	decoder->has_offset = !decoder->has_offset;
	return decoder->offset > decoder->wanted;
}

TRACER_INLINE void node_find_position(Tracer *tracer, NodeCode *code, uint64_t address)
{
	uint32_t size = node_integer(node_member(tracer, code->table, V8_ARRAY_LENGTH));
	code->decoder = (typeof(code->decoder)){ .wanted = address - code->start };
	code->position = 0;
	if (size <= NODE_MAX_TABLE)
		tracer_repeat(size, node_decode_byte, &(TracerLoop){ tracer, code });
}

/* Opens the optimised code that holds an address, at that position. False if there is none. */
TRACER_FUNCTION int node_find_code(Tracer *tracer, NodeCode *code, uint64_t address)
{
	if (!tracer || !code)
		return false;
	NodePlace *place = &code->places[tracer_mix(0, address) >> (64 - NODE_CODE_BITS)];
	code->start = place->start;
	if (place->address != address || !node_open_code(tracer, code) ||
	    address - code->start >= code->size) {
		if (!node_is_in_heap(tracer, address) ||
		    !node_open_code_before(tracer, code, address) ||
		    address - code->start >= code->size)
			return false;
		*place = (NodePlace){ address, code->start, 0, 0 };
	}
	if (!code->shared)
		return false;
	uint64_t key = tracer_mix(tracer_mix(tracer_mix(tracer->tid, code->id), code->table),
				  code->shared);
	if (place->key != key) {
		node_find_position(tracer, code, address);
		place->key = key;
		place->position = code->position;
	}
	code->position = place->position;
	return true;
}

/* Both parts of a position are stored as one more, so that 0 means none. */
TRACER_INLINE uint64_t node_script_offset(uint64_t position)
{
	return position & 1 ? (uint64_t)NODE_NO_POSITION : (position >> 1) % (1 << 30) - 1;
}

/* False when there is no more room. The last is one too many for a trace, which so gets cut. */
TRACER_INLINE bool node_note_call(NodeCode *code, uint64_t shared, uint64_t offset, uint64_t anchor)
{
	if (code->call_count > TRACE_MAX_FRAMES)
		return false;
	code->calls[at_most(code->call_count++, TRACE_MAX_FRAMES)] =
		(NodeCall){ shared, offset, anchor };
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

/* Notes the calls in the code that was found last. False as node_note_call(). */
TRACER_INLINE bool node_note_optimised(Tracer *tracer, NodeCode *code, uint64_t anchor)
{
	tracer_repeat(NODE_MAX_INLINED, node_note_inlined, &(TracerLoop){ tracer, code });
	if ((uint16_t)(code->position >> 31) && code->call_count <= TRACE_MAX_FRAMES)
		return tracer_break(tracer);
	return node_note_call(code, code->shared, node_script_offset(code->position), anchor);
}
