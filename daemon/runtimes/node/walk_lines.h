/*
 * The line of a position in a script. V8 finds lines only when it is asked, so they are counted
 * here, a block at a time. Counts are kept, and a long script takes several traces to get through.
 */
#pragma once

#include "daemon/runtimes/node/walk_heap.h"

enum {
	NODE_BLOCK = 2048, /* bytes */
	NODE_BLOCKS_PER_TRACE = 128,
	NODE_COUNT_BITS = 13,
	NODE_WORDS_PER_STEP = 16,
};

typedef struct {
	uint64_t key; /* the same for as long as the script stays where it is */
	NodeString source;
	uint64_t line_offset;
} NodeScript;

/* How many lines end before a block. */
typedef struct {
	uint32_t tag;
	uint32_t lines;
} NodeCount;

typedef struct NodeLines {
	NodeScript script;
	uint64_t blocks_left; /* how many more blocks this trace may count */
	uint64_t block, wanted_block;
	uint64_t count;
	uint64_t words[NODE_BLOCK / 8 + NODE_WORDS_PER_STEP];
	NodeCount counts[1 << NODE_COUNT_BITS];
} NodeLines;

TRACER_INLINE NodeCount *node_count_slot(NodeLines *lines)
{
	return &lines->counts[(lines->script.key + lines->block) % (1 << NODE_COUNT_BITS)];
}

TRACER_INLINE uint32_t node_count_tag(const NodeLines *lines)
{
	return tracer_mix(lines->script.key, lines->block) >> 32 | 1;
}

static long node_count_words(uint64_t index, TracerLoop *loop)
{
	NodeLines *lines = loop->walk;
	bool is_narrow = lines->script.source.width == 1;
	uint64_t ones = is_narrow ? 0x0101010101010101 : 0x0001000100010001;
	uint64_t low_bits = ones * (is_narrow ? 0x7f : 0x7fff), sums = 0;
	const uint64_t *words = &lines->words[at_most(index * NODE_WORDS_PER_STEP, NODE_BLOCK / 8)];
#pragma GCC unroll 16
	for (int i = 0; i < NODE_WORDS_PER_STEP; i++) {
		uint64_t others = words[i] ^ ones * '\n';
		/* The top bit of each character that is now zero. */
		sums += ~(((others & low_bits) + low_bits) | others | low_bits) >> 7;
		/* Else all words spill to the stack. */
		__asm__ volatile("" : "+r"(sums) : : "memory");
	}
	lines->count += sums * 0x0101010101010101 >> 56;
	return false;
}

/* Adds the lines that end in the first bytes of the current block. */
TRACER_INLINE bool node_count_bytes(Tracer *tracer, NodeLines *lines, uint64_t size)
{
	if (!lines->blocks_left)
		return false;
	lines->blocks_left--;
	uint64_t address = lines->script.source.data + lines->block * NODE_BLOCK;
	size = at_most(size, NODE_BLOCK);
	__builtin_memset(&lines->words[size / 8], 0, 8 * NODE_WORDS_PER_STEP);
	if (!tracer_read(tracer, lines->words, size, address)) {
		tracer->header.missing_address = address;
		return false;
	}
	tracer_repeat(size / 8 / NODE_WORDS_PER_STEP + 1, node_count_words,
		      &(TracerLoop){ tracer, lines });
	return true;
}

static long node_look_back(uint64_t index, TracerLoop *loop)
{
	(void)index;
	NodeLines *lines = loop->walk;
	const NodeCount *known = node_count_slot(lines);
	if (lines->block && known->tag != node_count_tag(lines)) {
		lines->block--;
		return false;
	}
	lines->count = lines->block ? known->lines : 0;
	return true;
}

static long node_count_block(uint64_t index, TracerLoop *loop)
{
	(void)index;
	NodeLines *lines = loop->walk;
	if (lines->block == lines->wanted_block ||
	    !node_count_bytes(loop->tracer, lines, NODE_BLOCK))
		return true;
	lines->block++;
	*node_count_slot(lines) = (NodeCount){ node_count_tag(lines), lines->count };
	return false;
}

/* The line of a position in `lines->script`. It is 0 if that cannot be told, at least for now. */
TRACER_FUNCTION int node_find_line(Tracer *tracer, NodeLines *lines, uint64_t position)
{
	if (!tracer || !lines || !lines->blocks_left || position > lines->script.source.length)
		return 0;
	uint64_t offset = position * lines->script.source.width;
	lines->block = lines->wanted_block = offset / NODE_BLOCK;
	if (lines->block >> NODE_COUNT_BITS)
		return 0;
	TracerLoop loop = { tracer, lines };
	tracer_repeat(1 << NODE_COUNT_BITS, node_look_back, &loop);
	tracer_repeat(NODE_BLOCKS_PER_TRACE, node_count_block, &loop);
	if (lines->block != lines->wanted_block ||
	    !node_count_bytes(tracer, lines, offset % NODE_BLOCK))
		return 0;
	int32_t line = (int32_t)(lines->count + lines->script.line_offset + 1);
	return line > 0 ? line : 0;
}
