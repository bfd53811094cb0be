#include "daemon/unwind/frame_row.h"

#include <dwarf.h>

enum {
	MAX_REMEMBERED = 8,
	PRIMARY_OPERAND = 0x3f
};

typedef struct {
	const UnwindEntry *entry;
	uint32_t register_count;
	Cursor cursor;
	FrameRow row, initial;
	size_t remembered_count;
	FrameRow remembered[MAX_REMEMBERED];
} Interpreter;

static int32_t scaled(Interpreter *state, int64_t value, int64_t factor)
{
	int32_t product;
	if (__builtin_mul_overflow(value, factor, &product))
		cursor_fail(&state->cursor);
	return product;
}

static int32_t unsigned_offset(Interpreter *state)
{
	return scaled(state, cursor_uleb128(&state->cursor), state->entry->data_alignment);
}

static int32_t signed_offset(Interpreter *state)
{
	return scaled(state, cursor_sleb128(&state->cursor), state->entry->data_alignment);
}

static uint8_t read_register(Interpreter *state)
{
	uint64_t number = cursor_uleb128(&state->cursor);
	return number < state->register_count ? number : MACHINE_MAX_REGISTERS;
}

static Column read_expression(Interpreter *state, ColumnKind kind)
{
	uint64_t size = cursor_uleb128(&state->cursor);
	if (size > UINT8_MAX)
		cursor_fail(&state->cursor);
	return (Column){ .kind = kind,
			 .expression_size = size,
			 .expression = cursor_bytes(&state->cursor, size) };
}

static void set_column(Interpreter *state, uint32_t number, Column column)
{
	if (number >= state->register_count)
		return;
	uint32_t bit = 1U << number;
	state->row.columns[number] = column;
	state->row.changed = (state->row.changed & ~bit) | (column.kind == COLUMN_SAME ? 0 : bit);
	state->row.touched |= bit;
}

static void restore_column(Interpreter *state, uint32_t number)
{
	if (number < state->register_count)
		set_column(state, number, state->initial.columns[number]);
}

/* Reads the rest of an instruction whose first operand, the column's number, has been read. */
static Column read_column(Interpreter *state, uint8_t operation)
{
	switch (operation) {
	case DW_CFA_offset_extended:
		return (Column){ COLUMN_AT_OFFSET, .offset = unsigned_offset(state) };
	case DW_CFA_offset_extended_sf:
		return (Column){ COLUMN_AT_OFFSET, .offset = signed_offset(state) };
	case DW_CFA_GNU_negative_offset_extended:
		return (Column){ COLUMN_AT_OFFSET,
				 .offset = scaled(state, unsigned_offset(state), -1) };
	case DW_CFA_val_offset:
		return (Column){ COLUMN_OFFSET, .offset = unsigned_offset(state) };
	case DW_CFA_val_offset_sf:
		return (Column){ COLUMN_OFFSET, .offset = signed_offset(state) };
	case DW_CFA_register:
		return (Column){ COLUMN_REGISTER, .number = read_register(state) };
	case DW_CFA_expression:
		return read_expression(state, COLUMN_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(state, COLUMN_EXPRESSION);
	case DW_CFA_undefined:
		return (Column){ .kind = COLUMN_UNDEFINED };
	case DW_CFA_same_value:
		return (Column){ .kind = COLUMN_SAME };
	default:
		cursor_fail(&state->cursor);
		return (Column){ .kind = COLUMN_UNDEFINED };
	}
}

/* False when the instruction is not about the CFA. */
static bool define_cfa(Interpreter *state, uint8_t operation)
{
	Column *cfa = &state->row.cfa;
	if (operation == DW_CFA_def_cfa_expression) {
		/* Hand-written code may go back to a register, and expect the offset as it was. */
		int32_t offset = cfa->offset;
		*cfa = read_expression(state, COLUMN_EXPRESSION);
		cfa->offset = offset;
		return true;
	}
	bool has_register = operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf ||
			    operation == DW_CFA_def_cfa_register;
	if (has_register)
		*cfa = (Column){ COLUMN_REGISTER, read_register(state), .offset = cfa->offset };
	if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset)
		cfa->offset = scaled(state, cursor_uleb128(&state->cursor), 1);
	else if (operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_offset_sf)
		cfa->offset = signed_offset(state);
	else
		return has_register;
	return true;
}

/* Runs one instruction, and returns by how many units of code it advances. */
static uint64_t execute(Interpreter *state)
{
	Cursor *cursor = &state->cursor;
	uint8_t operation = cursor_u8(cursor), operand = operation & PRIMARY_OPERAND;
	switch (operation > PRIMARY_OPERAND ? operation - operand : operation) {
	case DW_CFA_advance_loc:
		return operand;
	case DW_CFA_advance_loc1:
		return cursor_u8(cursor);
	case DW_CFA_advance_loc2:
		return cursor_u16(cursor);
	case DW_CFA_advance_loc4:
		return cursor_u32(cursor);
	case DW_CFA_offset:
		set_column(state, operand, read_column(state, DW_CFA_offset_extended));
		break;
	case DW_CFA_restore:
		restore_column(state, operand);
		break;
	case DW_CFA_restore_extended:
		restore_column(state, read_register(state));
		break;
	case DW_CFA_remember_state:
		if (state->remembered_count == MAX_REMEMBERED)
			cursor_fail(cursor);
		else
			state->remembered[state->remembered_count++] = state->row;
		break;
	case DW_CFA_restore_state:
		if (state->remembered_count == 0)
			cursor_fail(cursor);
		else
			state->row = state->remembered[--state->remembered_count];
		state->row.touched = UINT32_MAX;
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(cursor);
		break;
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* the walk strips every return address */
		break;
	default:
		if (!define_cfa(state, operation)) {
			uint8_t number = read_register(state);
			set_column(state, number, read_column(state, operation));
		}
	}
	return 0;
}

void frame_rows_visit(const UnwindEntry *entry, uint16_t machine, uint64_t limit,
		      FrameRowVisitor *visit, void *context)
{
	/* Not zeroed: clearing the remembered rows would take longer than most entries do. */
	Interpreter state;
	state.entry = entry;
	state.register_count = machine_register_count(machine);
	state.remembered_count = 0;
	state.initial = state.row = (FrameRow){ .cfa.kind = COLUMN_UNDEFINED };
	state.cursor = cursor_over(entry->initial.bytes, entry->initial.size);
	while (cursor_left(&state.cursor))
		execute(&state);
	state.row.touched = UINT32_MAX;
	state.initial = state.row;
	if (!state.cursor.failed)
		state.cursor = cursor_over(entry->program.bytes, entry->program.size);

	uint64_t start = entry->start;
	while (cursor_left(&state.cursor)) {
		uint64_t advance = execute(&state) * entry->code_alignment;
		if (!advance)
			continue;
		uint64_t end = start + MIN(advance, entry->end - start);
		visit(context, start, end, &state.row);
		state.row.touched = 0;
		start = end;
		if (start >= MIN(entry->end, limit))
			return;
	}
	if (state.cursor.failed)
		state.row = (FrameRow){ .cfa.kind = COLUMN_UNDEFINED };
	visit(context, start, entry->end, &state.row);
}
