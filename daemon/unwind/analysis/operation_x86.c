#include "daemon/unwind/analysis/operation.h"

#ifdef HAVE_DISASSEMBLY

#include <Zydis/Zydis.h>

enum {
	WORD = 8
};

typedef ZydisDecodedOperand Operand;

/* The DWARF number of a 64-bit general register, or NO_REGISTER for any other. */
static uint32_t dwarf_number(ZydisRegister name)
{
	static const uint8_t first_eight[] = { X86_RAX, X86_RCX, X86_RDX, X86_RBX,
					       X86_RSP, X86_RBP, X86_RSI, X86_RDI };
	if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	uint32_t index = name - ZYDIS_REGISTER_RAX;
	return index < X86_R8 ? first_eight[index] : index;
}

static uint32_t whole_register(const Operand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(operand->reg.value)
							    : NO_REGISTER;
}

static uint32_t enclosing_register(const Operand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return NO_REGISTER;
	return dwarf_number(
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
}

/* The base of a memory operand that is only a base and a displacement; else NO_REGISTER. */
static uint32_t base_register(const Operand *operand)
{
	bool is_plain = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			operand->mem.index == ZYDIS_REGISTER_NONE &&
			operand->mem.segment != ZYDIS_REGISTER_FS &&
			operand->mem.segment != ZYDIS_REGISTER_GS;
	return is_plain ? dwarf_number(operand->mem.base) : NO_REGISTER;
}

static void move(Operation *operation, bool loads, uint32_t number, uint32_t base, int32_t offset)
{
	if (number == NO_REGISTER || base == NO_REGISTER)
		return;
	operation->moved[operation->moved_count++] = number;
	operation->loads = loads;
	operation->base = base;
	operation->offset = offset;
}

static void add(Operation *operation, uint32_t destination, uint32_t source, int64_t amount)
{
	if (destination != NO_REGISTER && source != NO_REGISTER && amount == (int32_t)amount)
		operation_assign(operation, ASSIGNS_SUM, destination, source, (int32_t)amount);
}

static void describe_data(Operation *operation, ZydisMnemonic mnemonic, const Operand *operands)
{
	const Operand *first = &operands[0], *second = &operands[1];
	uint32_t number = whole_register(first);
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		move(operation, false, number, X86_RSP, -WORD);
		add(operation, X86_RSP, X86_RSP, -WORD);
		break;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		move(operation, true, number, X86_RSP, 0);
		if (number != X86_RSP || mnemonic == ZYDIS_MNEMONIC_POPFQ)
			add(operation, X86_RSP, X86_RSP, WORD);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		move(operation, true, X86_RBP, X86_RBP, 0);
		add(operation, X86_RSP, X86_RBP, WORD);
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			add(operation, number, number,
			    mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.s
							   : -second->imm.value.s);
		break;
	case ZYDIS_MNEMONIC_LEA:
		add(operation, number, base_register(second), second->mem.disp.value);
		operation->takes_address = second->mem.base == ZYDIS_REGISTER_RIP;
		operation->target = (int32_t)(second->mem.disp.value + operation->size);
		break;
	case ZYDIS_MNEMONIC_MOV:
		add(operation, number, whole_register(second), 0);
		move(operation, true, number, base_register(second),
		     (int32_t)second->mem.disp.value);
		move(operation, false, whole_register(second), base_register(first),
		     (int32_t)first->mem.disp.value);
		break;
	default:
		break;
	}
}

static ControlFlow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return GOES_TO_CALLEE;
	case ZYDIS_MNEMONIC_JMP:
		return GOES_TO_TARGET;
	case ZYDIS_MNEMONIC_RET:
		return GOES_TO_CALLER;
	case ZYDIS_MNEMONIC_SYSCALL:
		return GOES_TO_KERNEL;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return GOES_NOWHERE;
	default:
		return decoded->raw.imm[0].is_relative ? GOES_EITHER_WAY : GOES_ON;
	}
}

Operation operation_decode_x86(const uint8_t *bytes, size_t size)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderContext context;
	ZydisDecodedInstruction decoded;
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &decoded)))
		return (Operation){ .size = 1, .flow = GOES_NOWHERE };

	Operation operation = { .size = decoded.length,
				.flow = flow_of(&decoded),
				.is_indirect = !decoded.raw.imm[0].is_relative,
				.is_padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
					      decoded.mnemonic == ZYDIS_MNEMONIC_INT3 };
	if (!operation.is_indirect)
		operation.target = (int32_t)(decoded.raw.imm[0].value.s + decoded.length);
	if (operation.flow != GOES_ON || operation.is_padding)
		return operation;

	Operand operands[ZYDIS_MAX_OPERAND_COUNT];
	operands[0] = operands[1] = (Operand){ 0 };
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands,
						     decoded.operand_count)))
		return (Operation){ .size = decoded.length, .flow = GOES_NOWHERE };
	for (size_t i = 0; i < decoded.operand_count; i++) {
		uint32_t number = enclosing_register(&operands[i]);
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE && number != NO_REGISTER)
			operation.writes |= 1U << number;
	}
	if (decoded.operand_width == 8 * WORD)
		describe_data(&operation, decoded.mnemonic, operands);
	if (decoded.mnemonic == ZYDIS_MNEMONIC_XOR && operation.writes &&
	    operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    operands[0].reg.value == operands[1].reg.value && decoded.operand_width >= 4 * WORD)
		operation_assign(&operation, ASSIGNS_CONSTANT, enclosing_register(operands), 0, 0);
	return operation;
}

#endif
