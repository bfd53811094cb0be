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
} SectionBuilder;

static void read_tags(SectionBuilder *builder, const Elf64_Phdr *segment)
{
	uint64_t size = MIN(segment->p_filesz, MAX_DYNAMIC_SIZE);
	g_autofree void *bytes = byte_source_copy(builder->source, segment->p_offset, size);
	Cursor cursor = cursor_over(bytes, bytes ? size : 0);
	for (uint64_t tag; (tag = cursor_unsigned(&cursor, builder->headers->word)) != DT_NULL;) {
		uint64_t value = cursor_unsigned(&cursor, builder->headers->word);
		if (tag < DT_NUM)
			builder->tags[tag] = value;
		else if (tag == DT_GNU_HASH)
			builder->gnu_hash = value;
		else if (tag == DT_VERSYM)
			builder->versions = value;
	}
}

/* False unless one segment has all of the range in the file. An address of 0 is a missing tag. */
static bool find_offset(const SectionBuilder *builder, uint64_t address, uint64_t size,
			uint64_t *offset)
{
	for (size_t i = 0; address && size && i < builder->headers->segment_count; i++) {
		const Elf64_Phdr *segment = &builder->headers->segments[i];
		uint64_t into = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && into < segment->p_filesz &&
		    size <= segment->p_filesz - into) {
			*offset = segment->p_offset + into;
			return true;
		}
	}
	return false;
}

static void *copy_table(const SectionBuilder *builder, uint64_t address, uint64_t size)
{
	uint64_t offset;
	return size <= MAX_TABLE_SIZE && find_offset(builder, address, size, &offset)
		       ? byte_source_copy(builder->source, offset, size)
		       : NULL;
}

static uint32_t u32_at(const SectionBuilder *builder, uint64_t address)
{
	g_autofree void *bytes = copy_table(builder, address, 4);
	Cursor cursor = cursor_over(bytes, bytes ? 4 : 0);
	return cursor_u32(&cursor);
}

/* Returns the section's number, or 0 when its bytes are not in the file. */
static uint32_t add_section(SectionBuilder *builder, ElfSection section)
{
	if (!find_offset(builder, section.address, section.size, &section.offset))
		return 0;
	g_array_append_val(builder->sections, section);
	return builder->sections->len - 1;
}

/* The last symbol ends the chain of the highest bucket. An odd hash marks the end of a chain. */
static uint64_t count_by_gnu_hash(const SectionBuilder *builder)
{
	uint64_t size = 4 * (uint64_t)u32_at(builder, builder->gnu_hash);
	uint64_t first_hashed = u32_at(builder, builder->gnu_hash + 4);
	uint64_t buckets = builder->gnu_hash + 16 +
			   builder->headers->word * u32_at(builder, builder->gnu_hash + 8);
	g_autofree void *bytes = copy_table(builder, buckets, size);
	uint64_t last = 0;
	for (Cursor cursor = cursor_over(bytes, bytes ? size : 0); cursor_left(&cursor);) {
		uint64_t start = cursor_u32(&cursor);
		last = MAX(last, start);
	}
	for (size_t steps = 0; last && last >= first_hashed && steps < MAX_CHAIN; steps++, last++)
		if (u32_at(builder, buckets + size + 4 * (last - first_hashed)) & 1)
			return last + 1;
	return 0;
}

static uint64_t count_hashed_symbols(const SectionBuilder *builder)
{
	if (builder->tags[DT_HASH])
		return u32_at(builder, builder->tags[DT_HASH] + 4);
	return builder->gnu_hash ? count_by_gnu_hash(builder) : 0;
}

static void add_symbols(SectionBuilder *builder, uint64_t count)
{
	size_t entry_size = builder->headers->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	uint32_t strings = add_section(builder, (ElfSection){ .name = ".dynstr",
							      .type = SHT_STRTAB,
							      .address = builder->tags[DT_STRTAB],
							      .size = builder->tags[DT_STRSZ] });
	add_section(builder, (ElfSection){ .name = ".dynsym",
					   .type = SHT_DYNSYM,
					   .link = strings,
					   .address = builder->tags[DT_SYMTAB],
					   .size = count * entry_size,
					   .entry_size = entry_size });
	add_section(builder, (ElfSection){ .name = ".gnu.version",
					   .type = SHT_GNU_versym,
					   .address = builder->versions,
					   .size = count * sizeof(uint16_t) });
}

static void add_relocations(SectionBuilder *builder, const char *name, unsigned start_tag,
			    unsigned size_tag)
{
	uint32_t type = g_str_has_prefix(name, ".rela") ? SHT_RELA : SHT_REL;
	add_section(builder, (ElfSection){ .name = name,
					   .type = type,
					   .address = builder->tags[start_tag],
					   .size = builder->tags[size_tag] });
}

/*
 * Fills in `clues`. Returns one more than the highest symbol number that the relocations use, since
 * the hash tables need not list those symbols.
 */
static uint64_t read_plt_relocations(const SectionBuilder *builder, PltClues *clues)
{
	size_t word = builder->headers->word;
	uint64_t start = builder->tags[DT_JMPREL], size = builder->tags[DT_PLTRELSZ], count = 0;
	*clues = (PltClues){ { UINT64_MAX, 0 }, builder->tags[DT_PLTGOT], start + size };
	g_autofree void *bytes = copy_table(builder, start, size);
	for (Cursor cursor = cursor_over(bytes, bytes ? size : 0); cursor_left(&cursor);) {
		uint64_t slot = cursor_unsigned(&cursor, word);
		uint64_t info = cursor_unsigned(&cursor, word);
		cursor_skip(&cursor, builder->tags[DT_PLTREL] == DT_RELA ? word : 0);
		clues->slots = (Extent){ MIN(clues->slots.start, slot),
					 MAX(clues->slots.end, slot + word) };
		count = MAX(count, (word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info)) + 1);
	}
	return count;
}

static void add_code(SectionBuilder *builder, const Elf64_Phdr *segment, const PltClues *clues)
{
	ElfSection code = { .name = ".text",
			    .type = SHT_PROGBITS,
			    .flags = SHF_ALLOC | SHF_EXECINSTR,
			    .address = segment->p_vaddr,
			    .offset = segment->p_offset,
			    .size = segment->p_filesz };
	g_array_append_val(builder->sections, code);
	Extent plt = plt_search(builder->headers, builder->source, segment, clues);
	code.name = ".plt";
	code.address = plt.start;
	code.size = plt.end - plt.start;
	add_section(builder, code);
}

/* Go's linker aligns this mark, and puts it in or soon after the program's data. */
static bool add_go_mark(SectionBuilder *builder, const Elf64_Phdr *segment)
{
	static const char mark[] = "\xff Go buildinf:";
	uint64_t size = MIN(segment->p_filesz, MAX_TABLE_SIZE);
	g_autofree char *bytes = g_malloc(BLOCK);
	for (uint64_t into = -segment->p_vaddr % 16; into < size; into += BLOCK) {
		size_t got = byte_source_read(builder->source, segment->p_offset + into, bytes,
					      MIN(size - into, BLOCK));
		const char *found = memmem(bytes, got, mark, strlen(mark));
		if (found)
			return add_section(builder, (ElfSection){ .name = ".go.buildinfo",
								  .type = SHT_PROGBITS,
								  .address = segment->p_vaddr +
									     into + (found - bytes),
								  .size = strlen(mark) });
	}
	return false;
}

static void add_contents(SectionBuilder *builder, const PltClues *clues)
{
	bool is_go = false;
	for (size_t i = 0, loads = 0;
	     i < builder->headers->segment_count && loads < IMAGE_MAX_SEGMENTS; i++) {
		const Elf64_Phdr *segment = &builder->headers->segments[i];
		if (segment->p_type != PT_LOAD)
			continue;
		loads++;
		if (segment->p_flags & PF_X)
			add_code(builder, segment, clues);
		if (segment->p_flags & PF_W && !is_go)
			is_go = add_go_mark(builder, segment);
	}
}

void dynamic_sections_fill(ElfHeaders *headers, const ByteSource *source)
{
	SectionBuilder builder = { .headers = headers,
				   .source = source,
				   .sections = g_array_new(false, false, sizeof(ElfSection)) };
	g_array_append_vals(builder.sections, &(ElfSection){ .name = "" }, 1);
	for (size_t i = 0; i < headers->segment_count; i++)
		if (headers->segments[i].p_type == PT_DYNAMIC)
			read_tags(&builder, &headers->segments[i]);

	PltClues clues;
	uint64_t called = read_plt_relocations(&builder, &clues);
	uint64_t hashed = count_hashed_symbols(&builder);
	add_symbols(&builder, MAX(called, hashed));
	add_relocations(&builder, ".rela.dyn", DT_RELA, DT_RELASZ);
	add_relocations(&builder, ".rel.dyn", DT_REL, DT_RELSZ);
	add_relocations(&builder, builder.tags[DT_PLTREL] == DT_RELA ? ".rela.plt" : ".rel.plt",
			DT_JMPREL, DT_PLTRELSZ);
	add_section(&builder, (ElfSection){ .name = ".got.plt",
					    .type = SHT_PROGBITS,
					    .address = clues.got_plt,
					    .size = clues.slots.end - clues.got_plt });
	add_contents(&builder, &clues);

	g_free(headers->sections);
	headers->section_count = builder.sections->len;
	headers->sections = (ElfSection *)g_array_free(builder.sections, false);
}
