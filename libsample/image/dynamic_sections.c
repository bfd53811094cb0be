#include "libsample/image/dynamic_sections.h"

#include "libsample/image/cursor.h"
#include "libsample/image/plt_search.h"

enum {
	MAX_DYNAMIC_SIZE = 64 << 10,
	MAX_TABLE_SIZE = 4 << 20, /* of hash buckets, and of the PLT's relocations */
	MAX_CHAIN = 4096,
	BLOCK = 64 << 10,
};

typedef struct {
	const ElfHeaders *headers;
	const ByteSource *source;
	GArray *sections;
	uint64_t tags[DT_NUM]; /* the value of each, or 0 */
	uint64_t gnu_hash, versions;
} Maker;

static void read_tags(Maker *maker, const Elf64_Phdr *segment)
{
	uint64_t size = MIN(segment->p_filesz, MAX_DYNAMIC_SIZE);
	g_autofree void *bytes = byte_source_copy(maker->source, segment->p_offset, size);
	Cursor cursor = cursor_over(bytes, bytes ? size : 0);
	for (uint64_t tag; (tag = cursor_unsigned(&cursor, maker->headers->word)) != DT_NULL;) {
		uint64_t value = cursor_unsigned(&cursor, maker->headers->word);
		if (tag < DT_NUM)
			maker->tags[tag] = value;
		else if (tag == DT_GNU_HASH)
			maker->gnu_hash = value;
		else if (tag == DT_VERSYM)
			maker->versions = value;
	}
}

/* False unless one segment has all of the range in the file. An address of 0 is a missing tag. */
static bool find_offset(const Maker *maker, uint64_t address, uint64_t size, uint64_t *offset)
{
	for (size_t i = 0; address && size && i < maker->headers->segment_count; i++) {
		const Elf64_Phdr *segment = &maker->headers->segments[i];
		uint64_t into = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && into < segment->p_filesz &&
		    size <= segment->p_filesz - into) {
			*offset = segment->p_offset + into;
			return true;
		}
	}
	return false;
}

static void *copy_table(const Maker *maker, uint64_t address, uint64_t size)
{
	uint64_t offset;
	return size <= MAX_TABLE_SIZE && find_offset(maker, address, size, &offset)
		       ? byte_source_copy(maker->source, offset, size)
		       : NULL;
}

static uint32_t u32_at(const Maker *maker, uint64_t address)
{
	g_autofree void *bytes = copy_table(maker, address, 4);
	Cursor cursor = cursor_over(bytes, bytes ? 4 : 0);
	return cursor_u32(&cursor);
}

/* Gives its number, or 0 when its bytes are not in the file. */
static uint32_t add_section(Maker *maker, ElfSection section)
{
	if (!find_offset(maker, section.address, section.size, &section.offset))
		return 0;
	g_array_append_val(maker->sections, section);
	return maker->sections->len - 1;
}

/* The last symbol ends the chain of the highest bucket. An odd hash marks the end of a chain. */
static uint64_t count_by_gnu_hash(const Maker *maker)
{
	uint64_t size = 4 * (uint64_t)u32_at(maker, maker->gnu_hash);
	uint64_t first_hashed = u32_at(maker, maker->gnu_hash + 4);
	uint64_t buckets =
		maker->gnu_hash + 16 + maker->headers->word * u32_at(maker, maker->gnu_hash + 8);
	g_autofree void *bytes = copy_table(maker, buckets, size);
	uint64_t last = 0;
	for (Cursor cursor = cursor_over(bytes, bytes ? size : 0); cursor_left(&cursor);) {
		uint64_t start = cursor_u32(&cursor);
		last = MAX(last, start);
	}
	for (size_t steps = 0; last && last >= first_hashed && steps < MAX_CHAIN; steps++, last++)
		if (u32_at(maker, buckets + size + 4 * (last - first_hashed)) & 1)
			return last + 1;
	return 0;
}

static uint64_t count_hashed_symbols(const Maker *maker)
{
	if (maker->tags[DT_HASH])
		return u32_at(maker, maker->tags[DT_HASH] + 4);
	return maker->gnu_hash ? count_by_gnu_hash(maker) : 0;
}

static void add_symbols(Maker *maker, uint64_t count)
{
	size_t entry_size = maker->headers->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	uint32_t strings = add_section(maker, (ElfSection){ .name = ".dynstr",
							    .type = SHT_STRTAB,
							    .address = maker->tags[DT_STRTAB],
							    .size = maker->tags[DT_STRSZ] });
	add_section(maker, (ElfSection){ .name = ".dynsym",
					 .type = SHT_DYNSYM,
					 .link = strings,
					 .address = maker->tags[DT_SYMTAB],
					 .size = count * entry_size,
					 .entry_size = entry_size });
	add_section(maker, (ElfSection){ .name = ".gnu.version",
					 .type = SHT_GNU_versym,
					 .address = maker->versions,
					 .size = count * sizeof(uint16_t) });
}

static void add_relocations(Maker *maker, const char *name, unsigned start_tag, unsigned size_tag)
{
	uint32_t type = g_str_has_prefix(name, ".rela") ? SHT_RELA : SHT_REL;
	add_section(maker, (ElfSection){ .name = name,
					 .type = type,
					 .address = maker->tags[start_tag],
					 .size = maker->tags[size_tag] });
}

/* Gives one more than the highest number of a symbol that they use, which no hash need hold. */
static uint64_t read_plt_relocations(const Maker *maker, PltClues *clues)
{
	size_t word = maker->headers->word;
	uint64_t start = maker->tags[DT_JMPREL], size = maker->tags[DT_PLTRELSZ], count = 0;
	*clues = (PltClues){ { UINT64_MAX, 0 }, maker->tags[DT_PLTGOT], start + size };
	g_autofree void *bytes = copy_table(maker, start, size);
	for (Cursor cursor = cursor_over(bytes, bytes ? size : 0); cursor_left(&cursor);) {
		uint64_t slot = cursor_unsigned(&cursor, word);
		uint64_t info = cursor_unsigned(&cursor, word);
		cursor_skip(&cursor, maker->tags[DT_PLTREL] == DT_RELA ? word : 0);
		clues->slots = (Extent){ MIN(clues->slots.start, slot),
					 MAX(clues->slots.end, slot + word) };
		count = MAX(count, (word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info)) + 1);
	}
	return count;
}

static void add_code(Maker *maker, const Elf64_Phdr *segment, const PltClues *clues)
{
	ElfSection code = { .name = ".text",
			    .type = SHT_PROGBITS,
			    .flags = SHF_ALLOC | SHF_EXECINSTR,
			    .address = segment->p_vaddr,
			    .offset = segment->p_offset,
			    .size = segment->p_filesz };
	g_array_append_val(maker->sections, code);
	Extent plt = plt_search(maker->headers, maker->source, segment, clues);
	code.name = ".plt";
	code.address = plt.start;
	code.size = plt.end - plt.start;
	add_section(maker, code);
}

/* Go's linker aligns this mark, and puts it in or soon after the program's data. */
static bool add_go_mark(Maker *maker, const Elf64_Phdr *segment)
{
	static const char mark[] = "\xff Go buildinf:";
	uint64_t size = MIN(segment->p_filesz, MAX_TABLE_SIZE);
	g_autofree char *bytes = g_malloc(BLOCK);
	for (uint64_t into = -segment->p_vaddr % 16; into < size; into += BLOCK) {
		size_t got = byte_source_read(maker->source, segment->p_offset + into, bytes,
					      MIN(size - into, BLOCK));
		const char *found = memmem(bytes, got, mark, strlen(mark));
		if (found)
			return add_section(maker, (ElfSection){ .name = ".go.buildinfo",
								.type = SHT_PROGBITS,
								.address = segment->p_vaddr + into +
									   (found - bytes),
								.size = strlen(mark) });
	}
	return false;
}

static void add_contents(Maker *maker, const PltClues *clues)
{
	bool is_go = false;
	for (size_t i = 0, loads = 0;
	     i < maker->headers->segment_count && loads < IMAGE_MAX_SEGMENTS; i++) {
		const Elf64_Phdr *segment = &maker->headers->segments[i];
		if (segment->p_type != PT_LOAD)
			continue;
		loads++;
		if (segment->p_flags & PF_X)
			add_code(maker, segment, clues);
		if (segment->p_flags & PF_W && !is_go)
			is_go = add_go_mark(maker, segment);
	}
}

void dynamic_sections_fill(ElfHeaders *headers, const ByteSource *source)
{
	Maker maker = { .headers = headers,
			.source = source,
			.sections = g_array_new(false, false, sizeof(ElfSection)) };
	g_array_append_vals(maker.sections, &(ElfSection){ .name = "" }, 1);
	for (size_t i = 0; i < headers->segment_count; i++)
		if (headers->segments[i].p_type == PT_DYNAMIC)
			read_tags(&maker, &headers->segments[i]);

	PltClues clues;
	uint64_t called = read_plt_relocations(&maker, &clues);
	uint64_t hashed = count_hashed_symbols(&maker);
	add_symbols(&maker, MAX(called, hashed));
	add_relocations(&maker, ".rela.dyn", DT_RELA, DT_RELASZ);
	add_relocations(&maker, ".rel.dyn", DT_REL, DT_RELSZ);
	add_relocations(&maker, maker.tags[DT_PLTREL] == DT_RELA ? ".rela.plt" : ".rel.plt",
			DT_JMPREL, DT_PLTRELSZ);
	add_section(&maker, (ElfSection){ .name = ".got.plt",
					  .type = SHT_PROGBITS,
					  .address = clues.got_plt,
					  .size = clues.slots.end - clues.got_plt });
	add_contents(&maker, &clues);

	g_free(headers->sections);
	headers->section_count = maker.sections->len;
	headers->sections = (ElfSection *)g_array_free(maker.sections, false);
}
