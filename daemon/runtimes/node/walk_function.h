/*
 * Names a function from its SharedFunctionInfo. V8 moves and frees those, but within a thread's
 * heap it never gives two scripts one id, nor two functions of a script.
 */
#pragma once

#include "daemon/runtimes/node/walk_lines.h"
#include "daemon/runtimes/node/walk_positions.h"
#include "daemon/runtimes/node/walk_text.h"

enum {
	NODE_KNOWN_BITS = 12
};

/* A place in a function, as it was found in some earlier trace. */
typedef struct NodeCachedFrame {
	uint64_t key;
	uint64_t fingerprint;
	uint32_t line;
	uint32_t is_internal; /* a builtin without a name, which a stack trace leaves out */
} NodeCachedFrame;

typedef struct NodeFunctions {
	NodeHeap heap;
	/* These describe the function that was opened last. */
	uint64_t key;
	uint64_t name_or_scope, data;
	uint64_t script, source, script_name; /* pointers; the first is 0 for a builtin */
	uint64_t start;			      /* its position in the script */
	uint64_t name;			      /* a pointer, or 0 */
	NodeText text;
	NodePositions positions;
	NodeCachedFrame known[1 << NODE_KNOWN_BITS];
	NodeLines lines;
} NodeFunctions;

TRACER_INLINE void node_open_script(Tracer *tracer, NodeFunctions *functions, uint64_t script)
{
	NodeHeap *heap = &functions->heap;
	if (script == functions->script)
		return;
	functions->script = script;
	/* In older versions, a debugger puts a DebugInfo between a function and its script. */
	if (!node_read_as(tracer, heap, script, V8_SCRIPT_ID + 8, V8_SCRIPT) &&
	    !node_read_as(tracer, heap, object_word(&heap->object, V8_DEBUG_INFO_SCRIPT),
			  V8_SCRIPT_ID + 8, V8_SCRIPT)) {
		functions->script = functions->lines.script.key = 0;
		return;
	}
	functions->source = object_word(&heap->object, V8_SCRIPT_SOURCE);
	functions->script_name = object_word(&heap->object, V8_SCRIPT_NAME);
	functions->lines.script.line_offset =
		node_integer(object_word(&heap->object, V8_SCRIPT_LINE_OFFSET));
	functions->lines.script.key =
		tracer_mix(tracer_mix(tracer_mix(tracer->seed, tracer->tid), script),
			   object_word(&heap->object, V8_SCRIPT_ID));
}

/* False if no SharedFunctionInfo is there. */
TRACER_FUNCTION int node_open_function(Tracer *tracer, NodeFunctions *functions, uint64_t shared)
{
	if (!tracer || !functions)
		return false;
	NodeHeap *heap = &functions->heap;
	const NodeLayout *layout = &heap->target.layout;
	if (!node_read_as(tracer, heap, shared, layout->shared_id + 4, V8_SHARED))
		return false;
	functions->name_or_scope = object_word(&heap->object, layout->shared_name);
	functions->data = object_word(&heap->object, V8_SHARED_DATA);
	uint64_t key = tracer_mix(tracer->seed + tracer->tid, functions->name_or_scope);
	key = tracer_mix(key, object_half(&heap->object, layout->shared_id));
	node_open_script(tracer, functions, object_word(&heap->object, layout->shared_script));
	functions->key = tracer_mix(key, functions->lines.script.key);
	return true;
}

/* A compiled function has its name and its start after the variables of its scope. */
TRACER_FUNCTION int node_find_name(Tracer *tracer, NodeFunctions *functions)
{
	enum {
		HAS_CLASS_VARIABLE = 1 << 10,
		HAS_NAME = 3 << 12,
		HAS_INFERRED_NAME = 1 << 14,
		MAX_LISTED_NAMES = 75, /* more are in one table */
	};
	if (!tracer || !functions)
		return false;
	NodeHeap *heap = &functions->heap;
	uint64_t scope = functions->name_or_scope;
	functions->start = NODE_NO_POSITION;
	functions->name = scope & 1 ? scope : 0;
	if (!node_read_as(tracer, heap, scope, V8_SCOPE_START + 8, V8_SCOPE))
		return true;

	uint64_t at = heap->target.layout.scope_variables;
	bool has_fixed_start = at > V8_SCOPE_START;
	uint32_t flags = object_half(&heap->object, V8_SCOPE_FLAGS + (has_fixed_start ? 0 : 4));
	uint64_t count = object_half(&heap->object, V8_SCOPE_LOCAL_COUNT + 4);
	uint64_t start = object_word(&heap->object, V8_SCOPE_START);
	at += 8 * (count + (count < MAX_LISTED_NAMES ? count : 1) + !!(flags & HAS_CLASS_VARIABLE));
	functions->name = 0;
	if (flags & HAS_NAME) {
		functions->name = node_member(tracer, scope, at);
		at += 16;
	}
	if (flags & HAS_INFERRED_NAME) {
		uint64_t inferred = node_member(tracer, scope, at);
		if (node_is_empty(tracer, heap, functions->name))
			functions->name = node_is_empty(tracer, heap, inferred) ? 0 : inferred;
		at += 8;
	}
	int32_t position = node_integer(has_fixed_start ? start : node_member(tracer, scope, at));
	/* The function around a CommonJS module starts before its text. */
	functions->start = position < 0 ? 0 : position;
	return true;
}

/* Writes the open function where the trace takes one, and gives its fingerprint or 0. */
TRACER_INLINE uint64_t node_describe(Tracer *tracer, NodeFunctions *functions, uint32_t first_line)
{
	NodeText *text = &functions->text;
	uint64_t file = functions->script ? functions->script_name : 0;
	NodeFunction function = { .first_line = first_line };
	text->size = sizeof function;
	tracer->hash = tracer_mix(tracer->seed, first_line);
	if (!node_copy_text(tracer, &functions->heap, text, functions->name))
		return 0;
	function.name = text->part;
	/* A script need not have a name, or one that can be read. */
	if (!node_copy_text(tracer, &functions->heap, text, file))
		text->part.size = 0;
	function.file = text->part;

	uint64_t hash = tracer->hash | 1;
	uint8_t *room = tracer_function_room(tracer);
	if (room && !tracer_has_sent(tracer, hash)) {
		*(NodeFunction *)room = function;
		tracer_add_function(tracer, hash, text->size);
	}
	return hash;
}

TRACER_INLINE bool node_open_source(Tracer *tracer, NodeFunctions *functions)
{
	return functions->script &&
	       node_find_string(tracer, &functions->heap, &functions->lines.script.source,
				functions->source);
}

/* Whether a later trace could find out no more than this one has. */
TRACER_INLINE bool node_is_final(const Tracer *tracer, const NodeFunctions *functions)
{
	return functions->lines.blocks_left && !tracer->header.missing_address;
}

TRACER_FUNCTION int node_learn_function(Tracer *tracer, NodeFunctions *functions,
					NodeCachedFrame *known, uint64_t key)
{
	if (!tracer || !functions || !known)
		return false;
	*known = (NodeCachedFrame){ 0 };
	node_find_name(tracer, functions);
	known->is_internal =
		!functions->script && node_is_empty(tracer, &functions->heap, functions->name);
	uint32_t first_line = node_open_source(tracer, functions)
				      ? node_find_line(tracer, &functions->lines, functions->start)
				      : 0;
	known->fingerprint = node_describe(tracer, functions, first_line);
	known->key = known->fingerprint && node_is_final(tracer, functions) ? key : 0;
	return true;
}

/* Gives the line of a place in the open function, or 0. */
TRACER_FUNCTION int node_learn_line(Tracer *tracer, NodeFunctions *functions, uint64_t place)
{
	if (!tracer || !functions || !node_open_source(tracer, functions))
		return 0;
	if (place >> 32)
		place = node_resolve_place(tracer, &functions->heap, &functions->positions,
					   functions->data, place);
	return node_find_line(tracer, &functions->lines, place);
}

TRACER_INLINE NodeCachedFrame *node_known_slot(NodeFunctions *functions, uint64_t key)
{
	return &functions->known[key >> (64 - NODE_KNOWN_BITS)];
}

/* Adds a frame of the function that is open. False as tracer_add(). */
TRACER_INLINE bool node_add_frame(Tracer *tracer, NodeFunctions *functions, uint64_t place)
{
	uint64_t key = tracer_mix(functions->key, place) | 1;
	NodeCachedFrame *known = node_known_slot(functions, key);
	if (known->key != key || !tracer_has_sent(tracer, known->fingerprint)) {
		uint64_t own_key = tracer_mix(functions->key, NODE_NO_POSITION) | 1;
		NodeCachedFrame *own = node_known_slot(functions, own_key);
		if (own->key != own_key || !tracer_has_sent(tracer, own->fingerprint))
			node_learn_function(tracer, functions, own, own_key);
		*known = *own;
		if (place != NODE_NO_POSITION)
			known->line = node_learn_line(tracer, functions, place);
		known->key = known->key && node_is_final(tracer, functions) ? key : 0;
	}
	return known->is_internal ||
	       tracer_add(tracer, TRACE_FRAME, known->fingerprint, known->line);
}
