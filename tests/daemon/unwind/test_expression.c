#include "daemon/unwind/expression.h"
#include "tests/unit.h"

#include <dwarf.h>

static bool read_register(const void *context, uint64_t number, uint64_t *value)
{
	(void)context;
	*value = number * 100;
	return number < 16;
}

static bool read_word(const void *context, uint64_t address, uint64_t *value)
{
	(void)context;
	*value = 0x1122334455667788;
	return address == 708;
}

static const ExpressionInputs inputs = { read_register, read_word, NULL };
static const int64_t failure = INT64_MIN;

static int64_t evaluate(const uint8_t *bytes, size_t size)
{
	uint64_t result;
	return expression_evaluate(bytes, size, &inputs, NULL, &result) ? (int64_t)result : failure;
}

#define VALUE_OF(...) evaluate((uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

TEST(expressions_read_registers_and_memory)
{
	ck_assert_int_eq(VALUE_OF(DW_OP_breg7, 0x78), 692);
	ck_assert_int_eq(VALUE_OF(DW_OP_bregx, 7, 8, DW_OP_deref), 0x1122334455667788);
	ck_assert_int_eq(VALUE_OF(DW_OP_breg7, 8, DW_OP_deref_size, 2), 0x7788);
}

TEST(arithmetic_is_signed_where_dwarf_says_so)
{
	ck_assert_int_eq(VALUE_OF(DW_OP_const1s, 0xf8, DW_OP_lit2, DW_OP_div), -4);
	ck_assert_int_eq(VALUE_OF(DW_OP_const1u, 0xf8, DW_OP_lit2, DW_OP_shr), 0x3e);
	ck_assert_int_eq(VALUE_OF(DW_OP_const2s, 0xf8, 0xff, DW_OP_lit1, DW_OP_shra), -4);
	ck_assert_int_eq(VALUE_OF(DW_OP_consts, 0x7f, DW_OP_lit0, DW_OP_lt), 1);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit3, DW_OP_lit5, DW_OP_minus, DW_OP_abs), 2);
}

TEST(stack_operations_keep_their_order)
{
	ck_assert_int_eq(VALUE_OF(DW_OP_lit1, DW_OP_lit2, DW_OP_swap), 1);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot), 2);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_pick, 2), 3);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit4, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit5), 4);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit4, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit5), 5);
}

TEST(bad_expressions_fail)
{
	ck_assert_int_eq(VALUE_OF(DW_OP_breg20, 0), failure);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit0, DW_OP_deref), failure);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit1, DW_OP_plus), failure);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit1, DW_OP_lit0, DW_OP_div), failure);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff), failure);
	ck_assert_int_eq(VALUE_OF(DW_OP_lit1, DW_OP_skip, 9, 0), failure);
	ck_assert_int_eq(VALUE_OF(DW_OP_const4u, 1), failure);
}
