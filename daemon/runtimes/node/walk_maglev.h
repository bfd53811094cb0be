/*
 * In V8 13, code from Maglev has no table of positions. But each call in it has a translation: a
 * list of instructions that would turn its frame into those of the interpreter.
 */
#pragma once

#include "daemon/runtimes/node/walk_table.h"

enum {
	V8_MAGLEV_MAJOR = 13,
	V8_MAGLEV_KIND = 11,
	V8_CODE_KIND = 52, /* the low four bits there */
	/* In deoptimisation data, where each entry has three members. */
	V8_FIRST_TRANSLATION_INDEX = V8_ARRAY_ITEMS + 8 * 13,
	V8_DEOPTIMIZATION_ENTRY = 3 * 8,

	/*
	 * Instructions of a translation. The first four start a function's frame, and the last two
	 * of those four a builtin's.
	 */
	V8_LAST_INTERPRETED_FRAME = 1,
	V8_LAST_FUNCTION_FRAME = 3,
	V8_REPEAT = 44, /* repeats the instructions at the same places of an earlier translation */

	NODE_MAGLEV_BITS = 9,
	NODE_MAGLEV_DEPTH = 13,
	NODE_MAGLEV_OFFSET_BITS = 20,
	NODE_MAX_INSTRUCTIONS = 4096,
};

/* The functions at one call, the outermost first. */
typedef struct NodeMaglevCalls {
	uint64_t key;
	uint32_t count;
	/* For each, its index in the code's literals, in the bits above its bytecode offset. */
	uint32_t calls[NODE_MAGLEV_DEPTH];
} NodeMaglevCalls;

typedef struct NodeMaglev {
	NodeTable own, earlier;
	uint64_t wanted, shape; /* a return address's offset, and the sizes in a safepoint */
	uint64_t entry;		/* in the deoptimisation data, plus one */
	uint64_t repeats, frames_left;
	NodeMaglevCalls found;
	NodeMaglevCalls known[1 << NODE_MAGLEV_BITS];
} NodeMaglev;

TRACER_INLINE uint64_t node_take_bytes(Tracer *tracer, NodeTable *table, uint64_t size)
{
	uint64_t bytes = node_table_peek(tracer, table);
	table->at += size;
	return bytes & (((uint64_t)1 << 8 * size) - 1);
}

/* Once the code is deoptimised, its calls return to a trampoline. */
static long node_match_safepoint(uint64_t index, TracerLoop *loop)
{
	(void)index;
	NodeMaglev *maglev = loop->walk;
	uint64_t address_size = maglev->shape >> 4 & 7;
	uint64_t address = node_take_bytes(loop->tracer, &maglev->own, address_size);
	uint64_t entry = node_take_bytes(loop->tracer, &maglev->own, maglev->shape >> 7 & 7);
	uint64_t trampoline = node_take_bytes(loop->tracer, &maglev->own, address_size) - 1;
	maglev->own.at += 1 + (maglev->shape >> 1 & 7);
	if (address != maglev->wanted && trampoline != maglev->wanted)
		return false;
	maglev->entry = entry;
	return true;
}

TRACER_INLINE uint64_t node_operand_count(uint64_t instruction)
{
	/* The constants have a hex digit for each instruction, from the right. */
	uint64_t digits = instruction < 16   ? 0x3300133343123346
			  : instruction < 32 ? 0x1111111111110111
					     : 0x1211111011111;
	return digits >> instruction % 16 * 4 & 7;
}

/* Gives the instruction, with its first two operands above it in 28 bits each. */
TRACER_FUNCTION uint64_t node_take_instruction(Tracer *tracer, NodeTable *table)
{
	if (!tracer || !table)
		return 0;
	uint64_t taken = node_take_bytes(tracer, table, 1);
	uint64_t count = taken > V8_REPEAT ? 0 : node_operand_count(taken);
	for (uint64_t i = 0; i < 6 && i < count; i++) {
		uint64_t operand = node_table_number(tracer, table) % (1 << 28);
		taken |= i < 2 ? operand << (8 + 28 * i) : 0;
	}
	return taken;
}

static long node_follow_translation(uint64_t index, TracerLoop *loop)
{
	(void)index;
	NodeMaglev *maglev = loop->walk;
	uint64_t taken = 0;
	if (!maglev->repeats) {
		taken = node_take_instruction(loop->tracer, &maglev->own);
		if ((uint8_t)taken >= V8_REPEAT)
			maglev->repeats =
				(uint8_t)taken == V8_REPEAT ? taken >> 8 : taken - V8_REPEAT - 1;
	}
	uint64_t earlier = maglev->earlier.at < maglev->earlier.end
				   ? node_take_instruction(loop->tracer, &maglev->earlier)
				   : V8_REPEAT;
	if (maglev->repeats) {
		maglev->repeats--;
		taken = earlier;
	}
	if ((uint8_t)taken >= V8_REPEAT || maglev->own.at > maglev->own.end)
		return true;
	if ((uint8_t)taken > V8_LAST_FUNCTION_FRAME)
		return false;
	/* These operands have their sign in the lowest bit. */
	uint64_t offset = (taken >> 8) % (1 << 28), literal = taken >> 37;
	uint32_t none = (1 << NODE_MAGLEV_OFFSET_BITS) - 1;
	bool is_in_bytecode = (uint8_t)taken <= V8_LAST_INTERPRETED_FRAME && !(offset & 1);
	if (literal >> (32 - NODE_MAGLEV_OFFSET_BITS))
		return true;
	maglev->found.calls[at_most(maglev->found.count++, NODE_MAGLEV_DEPTH - 1)] =
		literal << NODE_MAGLEV_OFFSET_BITS |
		(is_in_bytecode && offset / 2 < none ? offset / 2 : none);
	return tracer_stop_if(!--maglev->frames_left);
}

/*
 * Fills in `found` for the call that returns to `wanted`, in the code with these safepoints and
 * this deoptimisation data. It has no functions for a call that cannot run any. False if it is
 * unreadable.
 */
TRACER_FUNCTION int node_find_maglev_calls(Tracer *tracer, NodeMaglev *maglev, uint64_t safepoints,
					   uint64_t data)
{
	if (!tracer || !maglev)
		return false;
	struct {
		uint32_t slots, count, shape, tagged_slots;
	} head;
	maglev->entry = maglev->found.count = maglev->repeats = 0;
	if (!tracer_read(tracer, &head, sizeof head, safepoints))
		return false;
	maglev->shape = head.shape;
	uint64_t size =
		1 + (head.shape >> 1 & 7) + 2 * (head.shape >> 4 & 7) + (head.shape >> 7 & 7);
	node_table_open_at(&maglev->own, safepoints + sizeof head, head.count * size);
	TracerLoop loop = { tracer, maglev };
	tracer_repeat(head.shape & 1 && maglev->own.end ? head.count : 0, node_match_safepoint,
		      &loop);
	if (!maglev->entry || !maglev->own.end)
		return maglev->own.end != 0;

	node_table_open(tracer, &maglev->own, node_member(tracer, data, V8_ARRAY_ITEMS),
			V8_ARRAY_ITEMS);
	maglev->own.at += (uint32_t)node_integer(node_member(
		tracer, data,
		V8_FIRST_TRANSLATION_INDEX + (maglev->entry - 1) * V8_DEOPTIMIZATION_ENTRY));
	/* A translation begins with how far back the earlier one is, and two counts of frames. */
	uint64_t start = maglev->own.at++;
	uint64_t back = node_table_number(tracer, &maglev->own);
	node_table_number(tracer, &maglev->own);
	maglev->frames_left = node_table_number(tracer, &maglev->own) / 2;
	node_table_open_at(&maglev->earlier, start - back, back);
	if (back)
		node_take_instruction(tracer, &maglev->earlier);
	if (maglev->frames_left - 1 >= NODE_MAGLEV_DEPTH)
		return false;
	tracer_repeat(NODE_MAX_INSTRUCTIONS, node_follow_translation, &loop);
	return !maglev->frames_left && maglev->earlier.end;
}
