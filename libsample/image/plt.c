#include "libsample/image/plt.h"

#include "libsample/image/cursor.h"
#include "libsample/image/range_index.h"

enum {
	BATCH = 2048,
	MAX_RELOCATIONS = 1 << 20,
	X86_STUB = 16,
	ARM64_LONGEST_STUB = 24,
};

#define ENDBR_MASK 0xfeffffffU /* endbr64 and endbr32 differ in one bit */
#define ENDBR 0xfa1e0ff3U
#define ARM64_BTI_C 0xd503245fU
#define ARM64_BR_X17 0xd61f0220U

struct Plt {
	const ElfFile *file;
	size_t word;
	uint16_t machine;
	GPtrArray *sections; /* those with stubs */
	size_t indexed;	     /* how many kinds of relocation section */
	RangeIndex
		slots; /* the value is a symbol's number, or with the flag a resolver's address */
};

Plt *plt_new(const ElfFile *file)
{
	Plt *plt = g_new0(Plt, 1);
	plt->file = file;
	plt->word = elf_file_is_64_bit(file) ? 8 : 4;
	plt->machine = elf_file_info(file)->machine;
	plt->sections = g_ptr_array_new();
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++)
		if (sections[i].type == SHT_PROGBITS &&
		    (g_str_has_prefix(sections[i].name, ".plt") ||
		     g_str_equal(sections[i].name, ".iplt")))
			g_ptr_array_add(plt->sections, (void *)&sections[i]);
	return plt;
}

void plt_free(Plt *plt)
{
	range_index_clear(&plt->slots);
	g_ptr_array_unref(plt->sections);
	g_free(plt);
}

/* False when none of them is about a function. */
static bool index_batch(Plt *plt, Cursor cursor, bool has_addends)
{
	bool useful = false;
	while (cursor_left(&cursor)) {
		uint64_t slot = cursor_unsigned(&cursor, plt->word);
		uint64_t info = cursor_unsigned(&cursor, plt->word);
		uint64_t addend = has_addends ? cursor_unsigned(&cursor, plt->word) : 0;
		uint32_t symbol = plt->word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
		uint32_t type = plt->word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
		bool arm64 = plt->machine == EM_AARCH64;
		/* i386 and x86-64 give these the same numbers. */
		if (type == (arm64 ? R_AARCH64_JUMP_SLOT : R_X86_64_JUMP_SLOT) ||
		    type == (arm64 ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT))
			range_index_add(&plt->slots, (Range){ slot, 1, false, symbol });
		else if (type == (arm64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE) &&
			 addend <= UINT32_MAX)
			range_index_add(&plt->slots, (Range){ slot, 1, true, addend });
		useful |= symbol != 0;
	}
	return useful;
}

/* From the end, since linkers put first the relative ones, which can fill megabytes. */
static void index_section(Plt *plt, const ElfSection *section)
{
	bool has_addends = section->type == SHT_RELA;
	size_t entry_size = (has_addends ? 3 : 2) * plt->word;
	g_autofree void *batch = g_malloc(BATCH * entry_size);
	uint64_t left = section->size / entry_size;
	for (size_t done = 0; left && done < MAX_RELOCATIONS; done += BATCH) {
		size_t count = MIN(left, BATCH);
		left -= count;
		if (!elf_file_read(plt->file, section->offset + left * entry_size, batch,
				   count * entry_size) ||
		    !index_batch(plt, cursor_over(batch, count * entry_size), has_addends))
			break;
	}
}

/* The large tables come last, and are read only for a slot that the small ones lack. */
static const Range *find_slot(Plt *plt, uint64_t slot)
{
	static const char *const names[] = { ".rela.plt", ".rel.plt", ".rela.iplt", ".rela.dyn",
					     ".rel.dyn" };
	const Range *found;
	while (!(found = range_index_find(&plt->slots, slot)) &&
	       plt->indexed < G_N_ELEMENTS(names)) {
		const ElfSection *section = elf_file_section(plt->file, names[plt->indexed++]);
		if (section)
			index_section(plt, section);
		range_index_sort(&plt->slots);
	}
	return found;
}

static void find_target(Plt *plt, uint64_t slot, PltStub *stub)
{
	const Range *found = find_slot(plt, slot);
	if (!found)
		return;
	if (found->flags)
		stub->resolver = found->value;
	else
		stub->symbol = found->value;
}

static bool skip_if(Cursor *cursor, size_t size, uint64_t mask, uint64_t expected)
{
	Cursor ahead = *cursor;
	bool matches = (cursor_unsigned(&ahead, size) & mask) == expected && !ahead.failed;
	if (matches)
		*cursor = ahead;
	return matches;
}

/* The GOT slot of the stub in `code`, or 0. */
static uint64_t decode_x86(const Plt *plt, const uint8_t *code, Extent extent)
{
	Cursor cursor = cursor_over(code, extent.end - extent.start);
	skip_if(&cursor, 4, ENDBR_MASK, ENDBR);
	skip_if(&cursor, 6, 0xffff, 0xbb41); /* mold's mov $index, %r11d */
	skip_if(&cursor, 5, 0xff, 0xb9);     /* and its mov $index, %ecx */
	skip_if(&cursor, 1, 0xff, 0xf2);     /* bnd */
	uint16_t jump = cursor_u16(&cursor);
	int32_t operand = (int32_t)cursor_u32(&cursor);
	if (jump == 0x25ff && plt->word == 8) /* jmp *operand(%rip) */
		return extent.end - cursor_left(&cursor) + operand;
	if (jump == 0x25ff) /* jmp *operand */
		return (uint32_t)operand;
	const ElfSection *got = elf_file_section(plt->file, ".got.plt");
	if (!got || cursor.end[-1] == 0xcc) /* mold pads with int3, and points %ebx elsewhere */
		got = elf_file_section(plt->file, ".got");
	return jump == 0xa3ff && got ? got->address + operand : 0; /* jmp *operand(%ebx) */
}

static uint64_t find_x86(const Plt *plt, const ElfSection *section, uint64_t address,
			 Extent *extent)
{
	uint8_t code[X86_STUB] = { 0 };
	uint64_t place = (address - section->address) / X86_STUB * X86_STUB;
	size_t size = MIN(X86_STUB, section->size - place);
	elf_file_read_some(plt->file, section->offset + place, code, size);
	*extent = (Extent){ section->address + place, section->address + place + size };

	/* A stub that is only a jump takes half the room. A lazy one has a push (0x68) after it. */
	size_t half = X86_STUB / 2;
	if (code[0] != 0xff || code[half] != 0xff || code[6] == 0x68)
		return decode_x86(plt, code, *extent);
	size_t skipped = address - extent->start < half ? 0 : half;
	*extent = (Extent){ extent->start + skipped, extent->start + skipped + half };
	return decode_x86(plt, code + skipped, *extent);
}

static uint32_t instruction_at(const Plt *plt, const ElfSection *section, uint64_t address)
{
	uint32_t word = 0;
	if (address - section->address < section->size)
		elf_file_read(plt->file, section->offset + (address - section->address), &word, 4);
	return le32toh(word);
}

/* [bti c;] adrp x16, page; ldr x17, [x16, low]; add x16, x16, low; [autia1716;] br x17 */
static uint64_t find_arm64(const Plt *plt, const ElfSection *section, uint64_t address,
			   Extent *extent)
{
	address &= ~(uint64_t)3;
	*extent = (Extent){ address, address + 4 };
	uint64_t last = address;
	while (instruction_at(plt, section, last) != ARM64_BR_X17)
		if ((last += 4) - address == ARM64_LONGEST_STUB)
			return 0;
	for (uint64_t at = last - 12; last - at <= 16; at -= 4) {
		uint32_t adrp = instruction_at(plt, section, at);
		uint32_t load = instruction_at(plt, section, at + 4);
		uint64_t start = instruction_at(plt, section, at - 4) == ARM64_BTI_C ? at - 4 : at;
		if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211 ||
		    address < start)
			continue;
		*extent = (Extent){ start, last + 4 };
		int32_t pages = (int32_t)((adrp >> 5) << 13 | (adrp >> 29 & 3) << 11) >> 11;
		return (at & ~(uint64_t)0xfff) + (int64_t)pages * 0x1000 + (load >> 10 & 0xfff) * 8;
	}
	return 0;
}

bool plt_find(Plt *plt, uint64_t address, PltStub *stub)
{
	for (size_t i = 0; i < plt->sections->len; i++) {
		const ElfSection *section = plt->sections->pdata[i];
		if (address - section->address >= section->size)
			continue;
		*stub = (PltStub){ 0 };
		uint64_t slot = plt->machine == EM_AARCH64
					? find_arm64(plt, section, address, &stub->extent)
					: find_x86(plt, section, address, &stub->extent);
		if (slot)
			find_target(plt, slot, stub);
		return true;
	}
	return false;
}
