#include "tests/unit.h"
#include "tools/views/annotate/disassembler.h"

#include <elf.h>

#define DECODE(machine, syntax, code) decode(machine, syntax, code, sizeof(code) - 1)
#define AT(instructions, index) (&g_array_index(instructions, Instruction, index))

static GArray *decode(uint16_t machine, Syntax syntax, const void *code, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(code, size);
	g_autoptr(GError) error = NULL;
	GArray *instructions = disassemble(machine, syntax, bytes, 0x1000, &error);
	ck_assert_no_error(error);
	return instructions;
}

TEST(x86_branches_have_targets)
{
	g_autoptr(GArray) code = DECODE(EM_X86_64, SYNTAX_ATT,
					"\xe8\x0b\x00\x00\x00"
					"\x75\xf9"
					"\xff\x15\x03\x01\x00\x00"
					"\xff\xe0"
					"\xc3");
	ck_assert_uint_eq(code->len, 5);
	ck_assert(AT(code, 0)->flow == FLOW_CALL && AT(code, 0)->target == 0x1010);
	ck_assert(AT(code, 1)->flow == FLOW_JUMP && AT(code, 1)->target == 0x1000);
	ck_assert(AT(code, 2)->target == 0 && AT(code, 2)->slot == 0x1110);
	ck_assert(AT(code, 3)->flow == FLOW_JUMP && !AT(code, 3)->target && !AT(code, 3)->slot);
	ck_assert(AT(code, 4)->flow == FLOW_RETURN);
}
END_TEST

TEST(avx512_is_decoded_in_both_syntaxes)
{
	g_autoptr(GArray) att = DECODE(EM_X86_64, SYNTAX_ATT, "\x62\xf1\x75\x48\xfe\xc2");
	g_autoptr(GArray) intel = DECODE(EM_X86_64, SYNTAX_INTEL, "\x62\xf1\x75\x48\xfe\xc2");
	ck_assert_str_eq(AT(att, 0)->text, "vpaddd %zmm2, %zmm1, %zmm0");
	ck_assert_str_eq(AT(intel, 0)->text, "vpaddd zmm0, zmm1, zmm2");
}
END_TEST

TEST(code_of_32_bits_has_its_own_opcodes)
{
	g_autoptr(GArray) code = DECODE(EM_386, SYNTAX_ATT, "\x40");
	ck_assert_str_eq(AT(code, 0)->text, "inc %eax");
}
END_TEST

TEST(arm64_branches_have_targets)
{
	g_autoptr(GArray) code = DECODE(EM_AARCH64, SYNTAX_ATT,
					"\x04\x00\x00\x94" /* bl */
					"\xe1\xff\xff\x54" /* b.ne */
					"\x40\x00\x18\x36" /* tbz w0, #3 */
					"\x20\x00\x02\x8b"
					"\xc0\x03\x5f\xd6");
	ck_assert(AT(code, 0)->flow == FLOW_CALL && AT(code, 0)->target == 0x1010);
	ck_assert(AT(code, 1)->flow == FLOW_JUMP && AT(code, 1)->target == 0x1000);
	ck_assert(AT(code, 2)->flow == FLOW_JUMP && AT(code, 2)->target == 0x1010);
	ck_assert_str_eq(AT(code, 3)->text, "add x0, x1, x2");
	ck_assert(AT(code, 4)->flow == FLOW_RETURN);
}
END_TEST

TEST(any_bytes_are_covered_without_gaps)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	uint8_t bytes[4099];
	for (size_t i = 0; i < sizeof bytes; i++)
		bytes[i] = g_rand_int(random);
	const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64 };
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		g_autoptr(GArray) code = decode(machines[i], SYNTAX_ATT, bytes, sizeof bytes);
		uint64_t next = 0x1000;
		for (guint at = 0; at < code->len; next += AT(code, at++)->size)
			ck_assert(AT(code, at)->address == next && *AT(code, at)->text);
		ck_assert_uint_eq(next, 0x1000 + sizeof bytes);
	}
}
END_TEST

TEST(another_machine_is_refused)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static("\0\0\0\0", 4);
	g_autoptr(GError) error = NULL;
	ck_assert_ptr_null(disassemble(EM_RISCV, SYNTAX_ATT, bytes, 0, &error));
	ck_assert_ptr_nonnull(strstr(error->message, "243"));
}
END_TEST
