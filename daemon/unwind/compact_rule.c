#include "daemon/unwind/compact_rule.h"

#include <dwarf.h>

enum {
	/* Where x86-64's signal frame keeps rsp. glibc gives its trampoline that as its CFA. */
	X86_SIGNAL_CFA = 160
};

static bool read_based_address(Cursor *cursor, uint8_t *number, int32_t *offset)
{
	*number = cursor_u8(cursor) - DW_OP_breg0;
	int64_t value = cursor_sleb128(cursor);
	*offset = (int32_t)value;
	return !cursor->failed && *number < MACHINE_MAX_REGISTERS && *offset == value;
}

/* Code that realigns its stack keeps the old stack pointer in its frame. */
static bool compact_indirect_cfa(const Column *cfa, Rule *rule)
{
	Cursor cursor = cursor_over(cfa->expression, cfa->expression_size);
	if (!read_based_address(&cursor, &rule->cfa_register, &rule->cfa_offset) ||
	    cursor_u8(&cursor) != DW_OP_deref)
		return false;
	rule->flags |= RULE_INDIRECT;
	if (!cursor_left(&cursor))
		return true;
	if (cursor_u8(&cursor) != DW_OP_plus_uconst)
		return false;
	uint64_t addend = cursor_uleb128(&cursor);
	rule->cfa_addend = (int8_t)addend;
	return addend <= INT8_MAX && !cursor.failed && !cursor_left(&cursor);
}

static bool compact_cfa(const Column *cfa, uint16_t machine, Rule *rule)
{
	if (cfa->kind == COLUMN_REGISTER) {
		rule->cfa_register = cfa->number;
		rule->cfa_offset = cfa->offset;
	} else if (machine != MACHINE_X86_64 || !compact_indirect_cfa(cfa, rule)) {
		return false;
	}
	return rule->cfa_register < machine_register_count(machine) &&
	       rule->cfa_register != machine_return_column(machine);
}

static bool offset_from_frame_record(const Column *column, uint16_t machine, int64_t *offset)
{
	Cursor cursor = cursor_over(column->expression, column->expression_size);
	uint8_t number;
	int32_t from_pointer;
	if (column->kind != COLUMN_AT_EXPRESSION ||
	    !read_based_address(&cursor, &number, &from_pointer))
		return false;
	*offset = (int64_t)from_pointer - 16;
	return number == machine_fp(machine) && !cursor_left(&cursor);
}

static bool compact_saves(const FrameRow *row, uint16_t machine, Rule *rule)
{
	bool realigned = row->columns[machine_fp(machine)].kind == COLUMN_AT_EXPRESSION;
	rule->flags |= realigned ? RULE_REALIGNED : 0;
	uint32_t left = row->changed;
	/* Go spells out that the caller's stack pointer is the CFA. */
	const Column *sp = &row->columns[machine_sp(machine)];
	if (sp->kind == COLUMN_OFFSET && sp->offset == 0)
		left &= ~(1U << machine_sp(machine));
	for (; left; left &= left - 1) {
		const Column *column = &row->columns[__builtin_ctz(left)];
		int slot = machine_register_slot(machine, __builtin_ctz(left));
		int64_t offset = column->offset;
		if (realigned && slot != SLOT_RETURN_ADDRESS
			    ? !offset_from_frame_record(column, machine, &offset)
			    : column->kind != COLUMN_AT_OFFSET)
			return false;
		int16_t words = (int16_t)(offset >> 3);
		if (slot < 0 || !words || words * 8 != offset)
			return false;
		rule->saved[slot] = words;
	}
	return true;
}

static Rule compact_rule(const UnwindEntry *entry, const FrameRow *row, uint16_t machine)
{
	if (row->cfa.kind == COLUMN_UNDEFINED ||
	    entry->return_column >= machine_register_count(machine))
		return (Rule){ .kind = RULE_UNKNOWN };
	if (row->columns[entry->return_column].kind == COLUMN_UNDEFINED)
		return (Rule){ .kind = RULE_END };

	Rule rule = { .kind = RULE_OFFSETS };
	if (!compact_cfa(&row->cfa, machine, &rule))
		return (Rule){ .kind = RULE_GENERAL };
	if (entry->is_signal_frame && rule.flags & RULE_INDIRECT && rule.cfa_register == X86_RSP &&
	    rule.cfa_offset == X86_SIGNAL_CFA)
		return (Rule){ .kind = RULE_SIGNAL };
	if (entry->is_signal_frame || entry->return_column != machine_return_column(machine) ||
	    !compact_saves(row, machine, &rule))
		return (Rule){ .kind = RULE_GENERAL };
	return rule;
}

void compact_rule_advance(Rule *rule, const UnwindEntry *entry, const FrameRow *row,
			  uint16_t machine)
{
	/* Most rows only push or pop. */
	if (!row->touched && rule->kind == RULE_OFFSETS && !rule->flags &&
	    row->cfa.kind == COLUMN_REGISTER && row->cfa.number == rule->cfa_register)
		rule->cfa_offset = row->cfa.offset;
	else
		*rule = compact_rule(entry, row, machine);
}
