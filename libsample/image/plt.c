#include "libsample/image/plt.h"

#include "libsample/image/cursor.h"
#include "libsample/image/plt_stub.h"
#include "libsample/image/range_index.h"

enum {
	BATCH = 2048,
	MAX_RELOCATIONS = 1 << 20,
};

struct Plt {
	const ElfFile *file;
	size_t word;
	uint16_t machine;
	GPtrArray *sections; /* those with stubs */
	size_t indexed;	     /* how many of find_slot()'s sections have been read */
	/* A range's value is a symbol's number or, if its flag is set, a resolver's address. */
	RangeIndex slots;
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

/* Indexes a batch of relocations. False when none of them names a symbol. */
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

/*
 * Reads backwards, and stops at a batch that names no symbol: linkers put the relative relocations
 * first, and those can fill megabytes.
 */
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

static uint64_t address_of(const ElfFile *file, const char *name)
{
	const ElfSection *section = elf_file_section(file, name);
	return section ? section->address : 0;
}

static bool decode_stub(Plt *plt, const ElfSection *section, uint64_t address, PltStub *stub)
{
	uint8_t bytes[4 * PLT_STUB_X86_SIZE + PLT_STUB_MAX_SIZE];
	uint64_t place = (address - section->address) / PLT_STUB_X86_SIZE * PLT_STUB_X86_SIZE;
	place -= MIN(place, 2 * (uint64_t)PLT_STUB_X86_SIZE);
	size_t size = elf_file_read_some(plt->file, section->offset + place, bytes,
					 MIN(sizeof bytes, section->size - place));
	StubCode code = { .bytes = { .fd = -1, .memory = bytes, .size = size },
			  .address = section->address + place,
			  .machine = plt->machine,
			  .word = plt->word,
			  .got = address_of(plt->file, ".got"),
			  .got_plt = address_of(plt->file, ".got.plt") };
	*stub = (PltStub){ 0 };
	uint64_t slot = plt_stub_slot(&code, address, &stub->extent);
	if (slot)
		find_target(plt, slot, stub);
	return address < stub->extent.end;
}

bool plt_find(Plt *plt, uint64_t address, PltStub *stub)
{
	for (size_t i = 0; i < plt->sections->len; i++) {
		const ElfSection *section = plt->sections->pdata[i];
		if (address - section->address < section->size)
			return decode_stub(plt, section, address, stub);
	}
	return false;
}
