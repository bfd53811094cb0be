/*
 * Reads V8's objects and strings. A pointer to an object is odd, and a small integer is in the top
 * half of its word.
 */
#pragma once

#include "daemon/runtimes/node/layout.h"
#include "daemon/runtimes/tracer.h"

enum {
	NODE_MAP_BITS = 5,
	NODE_NO_OBJECT = -1,
	V8_FIRST_NON_STRING = 128,
	V8_STRING_FORM = 7, /* bits of its type */
	V8_STRING_JOINED = 1,
	V8_FUNCTION_KINDS = 17, /* their types follow each other */
};

typedef struct {
	uint64_t address;
	uint64_t serial; /* of the trace that filled it; stale in any other */
	int64_t type;
} NodeMap;

typedef struct NodeHeap {
	NodeTarget target;   /* with the process's addresses */
	TracerObject object; /* the one read last */
	NodeMap maps[1 << NODE_MAP_BITS];
} NodeHeap;

typedef struct NodeString {
	uint64_t data;
	uint64_t length; /* in characters */
	uint64_t width;
} NodeString;

TRACER_INLINE int32_t node_integer(uint64_t word)
{
	return (int32_t)(word >> 32);
}

/* The second bit of a pointer says that it is weak. */
TRACER_INLINE uint64_t node_address(uint64_t pointer)
{
	return pointer & ~(uint64_t)3;
}

TRACER_INLINE uint64_t node_member(Tracer *tracer, uint64_t pointer, uint64_t offset)
{
	return tracer_word(tracer, node_address(pointer) + offset);
}

/* Reads the start of an object into `heap->object`, and gives its type or NODE_NO_OBJECT. */
TRACER_FUNCTION int node_read(Tracer *tracer, NodeHeap *heap, uint64_t pointer, uint64_t size)
{
	if (!tracer || !heap || !(pointer & 1))
		return NODE_NO_OBJECT;
	size = at_most(size, sizeof heap->object);
	if (!tracer_read(tracer, &heap->object, size, node_address(pointer)))
		return NODE_NO_OBJECT;
	/* The garbage collector leaves an object's new address in place of its map. */
	uint64_t moved_to = heap->object.words[0];
	if (!(moved_to & 1) && !tracer_read(tracer, &heap->object, size, moved_to))
		return NODE_NO_OBJECT;

	uint64_t address = heap->object.words[0] - 1;
	NodeMap *map = &heap->maps[tracer_mix(0, address) >> (64 - NODE_MAP_BITS)];
	if (map->address != address || map->serial != tracer->serial) {
		uint16_t type;
		if (address % 8 || !tracer_read(tracer, &type, sizeof type, address + V8_MAP_TYPE))
			return NODE_NO_OBJECT;
		*map = (NodeMap){ address, tracer->serial, type };
	}
	return (int)map->type;
}

TRACER_INLINE bool node_read_as(Tracer *tracer, NodeHeap *heap, uint64_t pointer, uint64_t size,
				NodeType type)
{
	uint32_t found = node_read(tracer, heap, pointer, size) - heap->target.types[type];
	return found < (type == V8_FUNCTION ? V8_FUNCTION_KINDS : 1);
}

/*
 * Finds a string's characters. False, with `string` empty, for an object that is no string or is
 * still in several pieces.
 */
TRACER_FUNCTION int node_find_string(Tracer *tracer, NodeHeap *heap, NodeString *string,
				     uint64_t pointer)
{
	enum {
		SEQUENTIAL = 0,
		EXTERNAL = 2,
		SLICED = 3,
		ONE_BYTE = 8,
		UNCACHED = 16, /* an external one, whose characters only its owner can find */
		MAX_HOPS = 3,
	};
	if (!tracer || !heap || !string)
		return false;
	const TracerObject *object = &heap->object;
	*string = (NodeString){ .width = 1 };
	uint64_t skip = 0, length = 0;
	for (int hop = 0; hop < MAX_HOPS; hop++) {
		uint32_t type = node_read(tracer, heap, pointer, V8_STRING_SECOND + 8);
		uint64_t whole = object_half(object, V8_STRING_LENGTH);
		uint64_t second = object_word(object, V8_STRING_SECOND);
		length = hop ? length : whole;
		/*
		 * The test of `whole` lets a joined string pass only if it is all in its first
		 * part.
		 */
		if (type >= V8_FIRST_NON_STRING || type & UNCACHED || skip + length > whole)
			return false;
		if ((type & V8_STRING_FORM) == SEQUENTIAL || (type & V8_STRING_FORM) == EXTERNAL) {
			uint64_t width = type & ONE_BYTE ? 1 : 2;
			uint64_t data = type & V8_STRING_FORM
						? second
						: node_address(pointer) + V8_STRING_CONTENT;
			*string = (NodeString){ data + skip * width, length, width };
			return true;
		}
		skip += (type & V8_STRING_FORM) == SLICED ? (uint32_t)node_integer(second) : 0;
		pointer = object_word(object, V8_STRING_CONTENT);
	}
	return false;
}
