/* Turns a place in machine code or in bytecode into an offset in a script. */
#pragma once

#include "daemon/runtimes/node/walk_table.h"

/*
 * A place says how far a function has got. It is an offset in its script, unless one of the first
 * two is added.
 */
#define NODE_IN_BYTECODE ((uint64_t)1 << 32)
#define NODE_IN_BASELINE_CODE ((uint64_t)2 << 32)
#define NODE_NO_POSITION UINT64_MAX

typedef struct NodePositions {
	NodeTable table;
	uint64_t wanted, offset;
	uint64_t found;
} NodePositions;

typedef struct {
	NodeHeap *heap;
	NodePositions *positions;
} NodeSearch;

/* The table has pairs of numbers: a change of offset, and one of position. */
static long node_decode_position(uint64_t index, TracerLoop *loop)
{
	(void)index;
	const NodeSearch *search = loop->walk;
	NodePositions *positions = search->positions;
	positions->offset += node_table_number(loop->tracer, &positions->table) >>
			     search->heap->target.layout.position_flag_bits % 8;
	if (positions->offset > positions->wanted)
		return true;
	uint64_t change = node_table_number(loop->tracer, &positions->table);
	positions->found += change >> 1 ^ -(change & 1);
	return tracer_stop_if(positions->table.at >= positions->table.end);
}

/* Gives a SourcePosition, which is an offset in a script and an inlined call, or 0. */
TRACER_FUNCTION uint64_t node_find_position(Tracer *tracer, NodeHeap *heap,
					    NodePositions *positions, uint64_t table,
					    uint64_t offset)
{
	if (!tracer || !heap || !positions)
		return 0;
	positions->offset = positions->found = 0;
	positions->wanted = offset + 1; /* offsets count from -1, the function's entry */
	tracer_repeat(node_table_open(tracer, &positions->table, table, V8_ARRAY_ITEMS),
		      node_decode_position,
		      &(TracerLoop){ tracer, &(NodeSearch){ heap, positions } });
	return positions->table.end ? positions->found : 0;
}

/* Both parts of a SourcePosition are stored as one more, so that 0 means none. */
TRACER_INLINE uint64_t node_script_offset(uint64_t position)
{
	return position & 1 ? NODE_NO_POSITION : (position >> 1) % (1 << 30) - 1;
}

/* Baseline code has a table of sizes: that of its prologue, and then of each bytecode's code. */
static long node_pass_baseline_code(uint64_t index, TracerLoop *loop)
{
	NodePositions *positions = loop->walk;
	positions->offset += node_table_number(loop->tracer, &positions->table);
	if (positions->offset > positions->wanted)
		positions->found = index;
	return tracer_stop_if(positions->offset > positions->wanted ||
			      positions->table.at >= positions->table.end);
}

static long node_pass_bytecode(uint64_t index, TracerLoop *loop)
{
	enum {
		WIDE,
		EXTRA_WIDE
	};
	(void)index;
	const NodeSearch *search = loop->walk;
	NodeTable *table = &search->positions->table;
	uint64_t bytes = node_table_peek(loop->tracer, table);
	uint8_t first = bytes, has_prefix = first == WIDE || first == EXTRA_WIDE;
	uint8_t size = search->heap->target.bytecode_sizes[(uint8_t)(bytes >> 8 * has_prefix)];
	table->at += size % 16 + (has_prefix ? 1 + size / 16 * (first == WIDE ? 1 : 3) : 0);
	if (!size || table->at >= table->end)
		table->end = 0;
	return tracer_stop_if(!table->end);
}

/*
 * Turns an offset in baseline code into one in its bytecode. `sizes` is the code's table of sizes.
 */
TRACER_INLINE uint64_t node_bytecode_offset(Tracer *tracer, NodeSearch *search, uint64_t bytecode,
					    uint64_t sizes, uint32_t offset)
{
	NodePositions *positions = search->positions;
	NodeTable *table = &positions->table;
	positions->offset = positions->found = 0;
	positions->wanted = offset;
	tracer_repeat(node_table_open(tracer, table, sizes, V8_ARRAY_ITEMS),
		      node_pass_baseline_code, &(TracerLoop){ tracer, positions });
	if (!positions->found || !table->end)
		return NODE_NO_POSITION;
	node_table_open(tracer, table, bytecode, search->heap->target.layout.bytecode_start);
	uint64_t start = table->at;
	tracer_repeat(positions->found - 1, node_pass_bytecode, &(TracerLoop){ tracer, search });
	return table->end ? table->at - start : NODE_NO_POSITION;
}

/*
 * The offset in the script for a place in the function that has this data: its bytecode, or the
 * baseline code that was made of that.
 */
TRACER_FUNCTION uint64_t node_resolve_place(Tracer *tracer, NodeHeap *heap,
					    NodePositions *positions, uint64_t data, uint64_t place)
{
	if (!tracer || !heap || !positions)
		return NODE_NO_POSITION;
	const NodeLayout *layout = &heap->target.layout;
	uint64_t offset = place - NODE_IN_BYTECODE;
	if (node_read_as(tracer, heap, data, layout->code_positions + 8, V8_CODE)) {
		data = object_word(&heap->object, layout->code_deoptimization);
		if (place & NODE_IN_BASELINE_CODE)
			offset = node_bytecode_offset(
				tracer, &(NodeSearch){ heap, positions }, data,
				object_word(&heap->object, layout->code_positions), place);
	}
	if (offset >> 32 ||
	    !node_read_as(tracer, heap, data, layout->bytecode_positions + 8, V8_BYTECODE) ||
	    offset >= (uint32_t)node_integer(object_word(&heap->object, V8_ARRAY_LENGTH)))
		return NODE_NO_POSITION;
	return node_script_offset(
		node_find_position(tracer, heap, positions,
				   object_word(&heap->object, layout->bytecode_positions), offset));
}
