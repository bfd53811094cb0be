#include "daemon/unwind/expression.h"

#include "libsample/image/cursor.h"

#include <dwarf.h>

enum {
	MAX_DEPTH = 32,
	MAX_OPERATIONS = 256
};

typedef struct {
	const ExpressionInputs *inputs;
	const uint8_t *start;
	Cursor cursor; /* any failure is recorded here */
	size_t depth;
	uint64_t stack[MAX_DEPTH];
} Evaluation;

static bool require(Evaluation *state, bool condition)
{
	if (!condition)
		cursor_fail(&state->cursor);
	return condition;
}

static void push(Evaluation *state, uint64_t value)
{
	if (require(state, state->depth < MAX_DEPTH))
		state->stack[state->depth++] = value;
}

static uint64_t pop(Evaluation *state)
{
	return require(state, state->depth > 0) ? state->stack[--state->depth] : 0;
}

static void pick(Evaluation *state, size_t index)
{
	if (require(state, index < state->depth))
		push(state, state->stack[state->depth - 1 - index]);
}

/* Moves the top of the stack down by `places`. */
static void sink(Evaluation *state, size_t places)
{
	if (!require(state, places < state->depth))
		return;
	uint64_t *bottom = &state->stack[state->depth - 1 - places], top = bottom[places];
	memmove(bottom + 1, bottom, places * sizeof top);
	*bottom = top;
}

static void push_constant(Evaluation *state, uint8_t operation)
{
	/* They come in pairs, unsigned then signed, of 1, 2, 4 and 8 bytes. */
	unsigned index = operation - DW_OP_const1u, size = 1U << index / 2, spare = 64 - size * 8;
	uint64_t value = cursor_unsigned(&state->cursor, size);
	push(state, index % 2 ? (uint64_t)((int64_t)(value << spare) >> spare) : value);
}

static void push_register(Evaluation *state, uint64_t number)
{
	uint64_t value;
	if (require(state, state->inputs->read_register(state->inputs->context, number, &value)))
		push(state, value + cursor_sleb128(&state->cursor));
}

static void dereference(Evaluation *state, size_t size)
{
	uint64_t address = pop(state), value;
	if (require(state, size >= 1 && size <= sizeof value) &&
	    require(state, state->inputs->read_word(state->inputs->context, address, &value)))
		push(state, value & UINT64_MAX >> (64 - size * 8));
}

static void branch(Evaluation *state, bool taken)
{
	int16_t distance = (int16_t)cursor_u16(&state->cursor);
	ptrdiff_t target = state->cursor.at - state->start + distance;
	if (taken && !state->cursor.failed &&
	    require(state, target >= 0 && target <= state->cursor.end - state->start))
		state->cursor.at = state->start + target;
}

static uint64_t combine(Evaluation *state, uint8_t operation, uint64_t a, uint64_t b)
{
	switch (operation) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (b == UINT64_MAX)
			return -a;
		return require(state, b) ? (int64_t)a / (int64_t)b : 0;
	case DW_OP_mod:
		return require(state, b) ? a % b : 0;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (int64_t)a >> (b < 64 ? b : 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	default:
		return require(state, false);
	}
}

static void execute(Evaluation *state)
{
	Cursor *cursor = &state->cursor;
	uint8_t operation = cursor_u8(cursor);
	uint64_t top;
	switch (operation) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, operation - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_const8s:
		return push_constant(state, operation);
	case DW_OP_constu:
		return push(state, cursor_uleb128(cursor));
	case DW_OP_consts:
		return push(state, cursor_sleb128(cursor));
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, operation - DW_OP_breg0);
	case DW_OP_bregx:
		return push_register(state, cursor_uleb128(cursor));
	case DW_OP_deref:
		return dereference(state, sizeof top);
	case DW_OP_deref_size:
		return dereference(state, cursor_u8(cursor));
	case DW_OP_dup:
		return pick(state, 0);
	case DW_OP_over:
		return pick(state, 1);
	case DW_OP_pick:
		return pick(state, cursor_u8(cursor));
	case DW_OP_swap:
		return sink(state, 1);
	case DW_OP_rot:
		return sink(state, 2);
	case DW_OP_drop:
		return (void)pop(state);
	case DW_OP_abs:
		top = pop(state);
		return push(state, (int64_t)top < 0 ? -top : top);
	case DW_OP_neg:
		return push(state, -pop(state));
	case DW_OP_not:
		return push(state, ~pop(state));
	case DW_OP_plus_uconst:
		top = pop(state);
		return push(state, top + cursor_uleb128(cursor));
	case DW_OP_skip:
		return branch(state, true);
	case DW_OP_bra:
		return branch(state, pop(state));
	case DW_OP_nop:
		return;
	default:
		top = pop(state);
		return push(state, combine(state, operation, pop(state), top));
	}
}

bool expression_evaluate(const uint8_t *bytes, size_t size, const ExpressionInputs *inputs,
			 const uint64_t *first, uint64_t *result)
{
	Evaluation state = { .inputs = inputs, .start = bytes, .cursor = cursor_over(bytes, size) };
	if (first)
		push(&state, *first);
	for (int i = 0; cursor_left(&state.cursor) && require(&state, i < MAX_OPERATIONS); i++)
		execute(&state);
	*result = pop(&state);
	return !state.cursor.failed;
}
