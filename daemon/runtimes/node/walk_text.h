/* Copies a name into a trace. A name that V8 has inferred, such as `a.b.c`, may be in pieces. */
#pragma once

#include "daemon/runtimes/node/walk_heap.h"

enum {
	NODE_MAX_PIECES = 32
};

typedef struct NodeText {
	uint64_t size;	/* of the description so far */
	TraceText part; /* the one copied last */
	uint64_t rest;	/* a pointer to what is yet to be copied, or 0 */
	NodeString piece;
} NodeText;

typedef struct {
	NodeHeap *heap;
	NodeText *text;
} NodeCopy;

/* Whether a string is empty. It is also true of an object that is no string. */
TRACER_INLINE bool node_is_empty(Tracer *tracer, NodeHeap *heap, uint64_t pointer)
{
	uint32_t type = node_read(tracer, heap, pointer, V8_STRING_CONTENT);
	return type >= V8_FIRST_NON_STRING || !object_half(&heap->object, V8_STRING_LENGTH);
}

TRACER_INLINE bool node_append_piece(Tracer *tracer, NodeText *text)
{
	const NodeString *piece = &text->piece;
	uint8_t *room = tracer_function_room(tracer);
	uint64_t whole = piece->length * piece->width, left = NODE_MAX_TEXT - text->part.size;
	uint64_t size = at_most(whole < left ? whole : left, NODE_MAX_TEXT);
	if (!room || (text->part.size && piece->width != text->part.width))
		return false;
	tracer->hash = tracer_mix(tracer->hash, whole << 2 | piece->width);
	if (size && (!tracer_hash(tracer, piece->data, size) ||
		     !tracer_read(tracer, room + at_most(text->size, 4 * NODE_MAX_TEXT), size,
				  piece->data)))
		return false;
	text->part = (TraceText){ text->part.size + size, piece->width, size < whole };
	text->size += size;
	return true;
}

static long node_copy_piece(uint64_t index, TracerLoop *loop)
{
	(void)index;
	Tracer *tracer = loop->tracer;
	NodeHeap *heap = ((NodeCopy *)loop->walk)->heap;
	NodeText *text = ((NodeCopy *)loop->walk)->text;
	uint64_t first = text->rest, rest = 0;
	uint32_t type = node_read(tracer, heap, first, V8_STRING_SECOND + 8);
	if (type < V8_FIRST_NON_STRING && (type & V8_STRING_FORM) == V8_STRING_JOINED) {
		first = object_word(&heap->object, V8_STRING_CONTENT);
		rest = object_word(&heap->object, V8_STRING_SECOND);
	}
	if (!node_find_string(tracer, heap, &text->piece, first) ||
	    !node_append_piece(tracer, text))
		return true;
	text->rest = text->part.is_cut || node_is_empty(tracer, heap, rest) ? 0 : rest;
	return !text->rest;
}

/* Appends a string, or nothing for 0, at tracer_function_room(), and mixes it into the hash. */
TRACER_FUNCTION int node_copy_text(Tracer *tracer, NodeHeap *heap, NodeText *text, uint64_t pointer)
{
	if (!tracer || !heap || !text)
		return false;
	text->part = (TraceText){ .width = 1 };
	text->rest = pointer;
	tracer_repeat(pointer ? NODE_MAX_PIECES : 0, node_copy_piece,
		      &(TracerLoop){ tracer, &(NodeCopy){ heap, text } });
	tracer->hash = tracer_mix(tracer->hash, text->part.size);
	return !text->rest;
}
