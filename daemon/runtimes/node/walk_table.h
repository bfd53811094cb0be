/* Reads the arrays of bytes in which V8 keeps its tables, as numbers of seven bits a byte. */
#pragma once

#include "daemon/runtimes/node/walk_heap.h"

enum {
	NODE_TABLE_WINDOW = 256,
	NODE_MAX_TABLE = 256 << 10,
};

typedef struct NodeTable {
	uint64_t at, end; /* addresses; `end` is 0 once a read has failed */
	uint64_t start;	  /* the address that `words` was read from */
	uint64_t words[NODE_TABLE_WINDOW / 8];
} NodeTable;

TRACER_INLINE void node_table_open_at(NodeTable *table, uint64_t address, uint64_t size)
{
	table->at = address;
	table->end = size <= NODE_MAX_TABLE ? address + size : 0;
	table->start = (uint64_t)1 << 63; /* far from any address */
}

/* Gives the array's size. Its bytes start `header` bytes in. */
TRACER_INLINE uint32_t node_table_open(Tracer *tracer, NodeTable *table, uint64_t array,
				       uint64_t header)
{
	uint32_t size = node_integer(node_member(tracer, array, V8_ARRAY_LENGTH));
	node_table_open_at(table, node_address(array) + header, size);
	return table->end ? size : 0;
}

TRACER_FUNCTION int node_table_fill(Tracer *tracer, NodeTable *table)
{
	if (!tracer || !table)
		return false;
	table->start = table->at & ~(uint64_t)7;
	uint64_t size = NODE_TABLE_WINDOW, in_page = STACK_CHUNK - table->start % STACK_CHUNK;
	/* The page after the table need not be in memory. */
	if (in_page < size && table->end <= table->start + in_page)
		size = in_page;
	if (!tracer_read(tracer, table->words, at_most(size, NODE_TABLE_WINDOW), table->start))
		table->end = 0;
	return true;
}

/* The next eight bytes, of which those past the end mean nothing. */
TRACER_INLINE uint64_t node_table_peek(Tracer *tracer, NodeTable *table)
{
	if (table->at - table->start >= NODE_TABLE_WINDOW - 8)
		node_table_fill(tracer, table);
	uint64_t offset = table->at - table->start, shift = offset % 8 * 8;
	const uint64_t *words = &table->words[at_most(offset / 8, NODE_TABLE_WINDOW / 8 - 2)];
	return words[0] >> shift | words[1] << 1 << (63 - shift);
}

/* The low bits come first, and the top bit of a byte says that another follows. */
TRACER_INLINE uint64_t node_table_number(Tracer *tracer, NodeTable *table)
{
	uint64_t bytes = node_table_peek(tracer, table);
	uint64_t ends = ~bytes & 0x8080808080808080, own = ends ^ (ends - 1);
	table->at += (own & 0x0101010101010101) * 0x0101010101010101 >> 56;
	bytes &= own;
	bytes = (bytes & 0x007f007f007f007f) | (bytes & 0x7f007f007f007f00) >> 1;
	bytes = (bytes & 0x00003fff00003fff) | (bytes & 0x3fff00003fff0000) >> 2;
	return (bytes & 0xfffffff) | bytes >> 32 << 28;
}
