#include "libsample/image/plt_stub.h"

#include "libsample/image/cursor.h"

#define ENDBR_MASK 0xfeffffffU /* endbr64 and endbr32 differ in one bit */
#define ENDBR 0xfa1e0ff3U
#define ARM64_BTI_C 0xd503245fU
#define ARM64_BR_X17 0xd61f0220U

static bool skip_if(Cursor *cursor, size_t size, uint64_t mask, uint64_t expected)
{
	Cursor ahead = *cursor;
	bool matches = (cursor_unsigned(&ahead, size) & mask) == expected && !ahead.failed;
	if (matches)
		*cursor = ahead;
	return matches;
}

static uint64_t decode_x86(const StubCode *code, const uint8_t *bytes, Extent extent)
{
	Cursor cursor = cursor_over(bytes, extent.end - extent.start);
	skip_if(&cursor, 4, ENDBR_MASK, ENDBR);
	skip_if(&cursor, 6, 0xffff, 0xbb41); /* mold's mov $index, %r11d */
	skip_if(&cursor, 5, 0xff, 0xb9);     /* and its mov $index, %ecx */
	skip_if(&cursor, 1, 0xff, 0xf2);     /* bnd */
	uint16_t jump = cursor_u16(&cursor);
	int32_t operand = (int32_t)cursor_u32(&cursor);
	if (cursor.failed)
		return 0;
	if (jump == 0x25ff && code->word == 8) /* jmp *operand(%rip) */
		return extent.end - cursor_left(&cursor) + operand;
	if (jump == 0x25ff) /* jmp *operand */
		return (uint32_t)operand;
	/* mold pads with int3, and points %ebx elsewhere. */
	uint64_t got = code->got_plt && cursor.end[-1] != 0xcc ? code->got_plt : code->got;
	return jump == 0xa3ff && got ? got + operand : 0; /* jmp *operand(%ebx) */
}

static uint64_t find_x86(const StubCode *code, uint64_t address, Extent *extent)
{
	uint8_t bytes[PLT_STUB_X86_SIZE] = { 0 };
	uint64_t place = (address - code->address) / sizeof bytes * sizeof bytes;
	size_t size = byte_source_read(&code->bytes, place, bytes, sizeof bytes);
	*extent = (Extent){ code->address + place, code->address + place + size };

	/* A stub that is only a jump takes half the room. A lazy one has a push (0x68) after it. */
	size_t half = sizeof bytes / 2;
	if (bytes[0] != 0xff || bytes[half] != 0xff || bytes[6] == 0x68)
		return decode_x86(code, bytes, *extent);
	size_t skipped = address - extent->start < half ? 0 : half;
	*extent = (Extent){ extent->start + skipped, extent->start + skipped + half };
	return decode_x86(code, bytes + skipped, *extent);
}

static uint32_t instruction_at(const StubCode *code, uint64_t address)
{
	uint32_t word = 0;
	byte_source_read(&code->bytes, address - code->address, &word, sizeof word);
	return le32toh(word);
}

/* [bti c;] adrp x16, page; ldr x17, [x16, low]; add x16, x16, low; [autia1716;] br x17 */
static uint64_t find_arm64(const StubCode *code, uint64_t address, Extent *extent)
{
	address &= ~(uint64_t)3;
	*extent = (Extent){ address, address + 4 };
	uint64_t last = address;
	while (instruction_at(code, last) != ARM64_BR_X17)
		if ((last += 4) - address == PLT_STUB_MAX_SIZE)
			return 0;
	for (uint64_t at = last - 12; last - at <= 16; at -= 4) {
		uint32_t adrp = instruction_at(code, at);
		uint32_t load = instruction_at(code, at + 4);
		uint64_t start = instruction_at(code, at - 4) == ARM64_BTI_C ? at - 4 : at;
		if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211 ||
		    address < start)
			continue;
		*extent = (Extent){ start, last + 4 };
		int32_t pages = (int32_t)((adrp >> 5) << 13 | (adrp >> 29 & 3) << 11) >> 11;
		return (at & ~(uint64_t)0xfff) + (int64_t)pages * 0x1000 + (load >> 10 & 0xfff) * 8;
	}
	return 0;
}

uint64_t plt_stub_slot(const StubCode *code, uint64_t address, Extent *extent)
{
	return code->machine == EM_AARCH64 ? find_arm64(code, address, extent)
					   : find_x86(code, address, extent);
}
