/*
 * Usage: print_rules FILE < ADDRESSES
 * Prints the rule at each hexadecimal address as JSON, in the notation of `readelf -wF`.
 */
#include "daemon/unwind/general_rule.h"
#include "tests/daemon/unwind/compiled_file.h"

#include <inttypes.h>
#include <stdio.h>

static void print_column(const Column *column, bool is_cfa)
{
	if (column->kind == COLUMN_REGISTER && is_cfa)
		printf("\"%d%+d\"", column->number, column->offset);
	else if (column->kind == COLUMN_REGISTER)
		printf("\"r%d\"", column->number);
	else if (column->kind == COLUMN_AT_OFFSET || column->kind == COLUMN_OFFSET)
		printf("\"%c%+d\"", column->kind == COLUMN_OFFSET ? 'v' : 'c', column->offset);
	else if (column->kind == COLUMN_UNDEFINED)
		printf("\"u\"");
	else
		printf(column->kind == COLUMN_EXPRESSION && !is_cfa ? "\"vexp\"" : "\"exp\"");
}

static void print_row(const FrameRow *row)
{
	printf("{\"CFA\": ");
	print_column(&row->cfa, true);
	for (int number = 0; number < MACHINE_MAX_REGISTERS; number++) {
		if (row->columns[number].kind != COLUMN_SAME) {
			printf(", \"%d\": ", number);
			print_column(&row->columns[number], false);
		}
	}
	puts("}");
}

static FrameRow row_of(const Rule *rule, uint16_t machine)
{
	FrameRow row = { .cfa = { rule->flags & RULE_INDIRECT ? COLUMN_EXPRESSION : COLUMN_REGISTER,
				  rule->cfa_register, .offset = rule->cfa_offset } };
	for (uint32_t slot = 0; slot < machine_slot_count(machine); slot++) {
		bool from_fp = rule->flags & RULE_REALIGNED && slot != SLOT_RETURN_ADDRESS;
		if (rule->saved[slot])
			row.columns[machine_slot_register(machine, slot)] =
				(Column){ from_fp ? COLUMN_AT_EXPRESSION : COLUMN_AT_OFFSET,
					  .offset = rule->saved[slot] * 8 };
	}
	return row;
}

static void print_rule(CompiledFile *compiled, uint64_t address)
{
	const Rule *rule = compiled_file_rule(compiled, address);
	GeneralRule general;
	uint64_t offset;
	if (rule->kind == RULE_OFFSETS) {
		general.row = row_of(rule, elf_file_info(compiled->file)->machine);
		print_row(&general.row);
	} else if (rule->kind == RULE_GENERAL &&
		   elf_file_offset_of(compiled->file, address, &offset)) {
		general_rule_decode(compiled_file_code(compiled, offset).page, rule, &general);
		print_row(&general.row);
	} else {
		puts(rule->kind == RULE_END	 ? "\"end\""
		     : rule->kind == RULE_SIGNAL ? "\"signal\""
						 : "\"none\"");
	}
}

int main(int argc, char **argv)
{
	g_assert_cmpint(argc, ==, 2);
	g_autoptr(CompiledFile) compiled = compiled_file_open(argv[1]);
	for (char line[32]; fgets(line, sizeof line, stdin);)
		print_rule(compiled, g_ascii_strtoull(line, NULL, 16));
	return 0;
}
