#include "tools/views/annotate/disassembler.h"

#ifdef HAVE_DISASSEMBLY

#include <Zydis/Zydis.h>
#include <capstone.h>
#include <elf.h>

enum {
	ARM64_INSTRUCTION_SIZE = 4
};

static void describe_x86_flow(const ZydisDecodedInstruction *decoded,
			      const ZydisDecodedOperand *first, Instruction *instruction)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		instruction->flow = FLOW_CALL;
		break;
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		instruction->flow = FLOW_JUMP;
		break;
	case ZYDIS_CATEGORY_RET:
		instruction->flow = FLOW_RETURN;
		return;
	default:
		return;
	}
	ZyanU64 address;
	if (!ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(decoded, first, instruction->address, &address)))
		return;
	if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		instruction->target = address;
	else if (first->mem.segment == ZYDIS_REGISTER_DS)
		instruction->slot = address;
}

static void start_x86_formatter(ZydisFormatter *formatter, Syntax syntax)
{
	ZydisFormatterInit(formatter, syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL
							     : ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
	const ZydisFormatterProperty paddings[] = { ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
						    ZYDIS_FORMATTER_PROP_DISP_PADDING,
						    ZYDIS_FORMATTER_PROP_IMM_PADDING };
	for (size_t i = 0; i < G_N_ELEMENTS(paddings); i++)
		ZydisFormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

/*
 * In AT&T's syntax, Zydis appends the size of a memory operand to vector instructions too, which
 * gives "movsdq". Only conversions need that.
 */
static void drop_vector_suffix(const ZydisDecodedInstruction *decoded, char *text)
{
	const char *mnemonic = ZydisMnemonicGetString(decoded->mnemonic);
	if (!g_str_has_prefix(text, mnemonic) || strstr(mnemonic, "cvt") || !strstr(text, "mm"))
		return;
	char *suffix = text + strlen(mnemonic), *operands = suffix + strcspn(suffix, " ");
	memmove(suffix, operands, strlen(operands) + 1);
}

static GArray *disassemble_x86(bool is_64_bit, Syntax syntax, const uint8_t *code, size_t size,
			       uint64_t address)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisFormatter formatter;
	start_x86_formatter(&formatter, syntax);

	GArray *instructions = g_array_new(false, false, sizeof(Instruction));
	for (size_t at = 0; at < size;) {
		Instruction instruction = { .address = address + at, .size = 1, .text = "(bad)" };
		ZydisDecodedInstruction decoded;
		ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
		if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + at, size - at, &decoded,
							operands))) {
			instruction.size = decoded.length;
			ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
							decoded.operand_count_visible,
							instruction.text, sizeof instruction.text,
							instruction.address, NULL);
			drop_vector_suffix(&decoded, instruction.text);
			describe_x86_flow(&decoded, &operands[0], &instruction);
		}
		g_array_append_val(instructions, instruction);
		at += instruction.size;
	}
	return instructions;
}

static void describe_arm64_flow(csh handle, const cs_insn *decoded, Instruction *instruction)
{
	if (decoded->id == ARM64_INS_RET)
		instruction->flow = FLOW_RETURN;
	else if (decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR)
		instruction->flow = FLOW_CALL;
	else if (cs_insn_group(handle, decoded, CS_GRP_JUMP))
		instruction->flow = FLOW_JUMP;
	const cs_arm64 *detail = &decoded->detail->arm64;
	if (instruction->flow == FLOW_NEXT || detail->op_count == 0)
		return;
	const cs_arm64_op *last = &detail->operands[detail->op_count - 1];
	if (last->type == ARM64_OP_IMM)
		instruction->target = last->imm;
}

static GArray *disassemble_arm64(const uint8_t *code, size_t size, uint64_t address, GError **error)
{
	csh handle;
	cs_err status = cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle);
	if (status != CS_ERR_OK) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS, "Capstone: %s",
			    cs_strerror(status));
		return NULL;
	}
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);

	GArray *instructions = g_array_new(false, false, sizeof(Instruction));
	for (size_t at = 0; at < size; at += ARM64_INSTRUCTION_SIZE) {
		Instruction instruction = { .address = address + at,
					    .size = MIN(ARM64_INSTRUCTION_SIZE, size - at),
					    .text = "(bad)" };
		cs_insn *decoded;
		if (cs_disasm(handle, code + at, instruction.size, address + at, 1, &decoded)) {
			g_snprintf(instruction.text, sizeof instruction.text, "%s %s",
				   decoded->mnemonic, decoded->op_str);
			g_strchomp(instruction.text);
			describe_arm64_flow(handle, decoded, &instruction);
			cs_free(decoded, 1);
		}
		g_array_append_val(instructions, instruction);
	}
	cs_close(&handle);
	return instructions;
}

GArray *disassemble(uint16_t machine, Syntax syntax, GBytes *code, uint64_t address, GError **error)
{
	size_t size;
	const uint8_t *bytes = g_bytes_get_data(code, &size);
	if (machine == EM_X86_64 || machine == EM_386)
		return disassemble_x86(machine == EM_X86_64, syntax, bytes, size, address);
	if (machine == EM_AARCH64)
		return disassemble_arm64(bytes, size, address, error);
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS,
		    "the code is for ELF machine %u, and tally reads x86 and arm64", machine);
	return NULL;
}

#else

GArray *disassemble(G_GNUC_UNUSED uint16_t machine, G_GNUC_UNUSED Syntax syntax,
		    G_GNUC_UNUSED GBytes *code, G_GNUC_UNUSED uint64_t address, GError **error)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS,
		    "tally was built with --disable-disassembly");
	return NULL;
}

#endif
