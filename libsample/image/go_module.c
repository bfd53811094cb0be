#include "libsample/image/go_module.h"

#include "libsample/image/cursor.h"

/* Indexes of the words of a moduledata. Six slices, of three words each, follow the first word. */
enum {
	TABLE_WORD = 0,
	NAMES_WORD = 1,
	LOWEST_PC_WORD = 20,
	TEXT_WORD = 22,
	WORDS = 23,
};

enum {
	BLOCK = 2048 * sizeof(Elf64_Rela),
	MAX_CANDIDATES = 8,
};

typedef struct {
	const ElfFile *file;
	size_t word;
	const ElfSection *relocations; /* NULL where the file holds every address itself */
} ModuleReader;

/* Calls `visit` with each whole block of a range of the file, until that returns true. */
typedef bool BlockVisitor(const ModuleReader *reader, Cursor block, uint64_t into, void *data);

static bool visit_blocks(const ModuleReader *reader, uint64_t offset, uint64_t size,
			 BlockVisitor *visit, void *data)
{
	g_autofree void *block = g_malloc(BLOCK);
	size = MIN(size, ELF_FILE_MAX_READ);
	for (uint64_t into = 0; into < size; into += BLOCK) {
		size_t got = elf_file_read_some(reader->file, offset + into, block,
						MIN(size - into, BLOCK));
		if (got == 0)
			break;
		if (visit(reader, cursor_over(block, got), into, data))
			return true;
	}
	return false;
}

/* Reads the next relocation that names no symbol, and so is relative. False at the block's end. */
static bool next_relative(Cursor *block, Elf64_Rela *entry)
{
	do {
		entry->r_offset = cursor_u64(block);
		entry->r_info = cursor_u64(block);
		entry->r_addend = cursor_u64(block);
	} while (ELF64_R_SYM(entry->r_info));
	return !block->failed;
}

typedef struct {
	uint64_t address;
	uint64_t words[WORDS];
} Module;

static bool relocate(G_GNUC_UNUSED const ModuleReader *reader, Cursor block,
		     G_GNUC_UNUSED uint64_t into, void *data)
{
	Module *module = data;
	for (Elf64_Rela entry; next_relative(&block, &entry);)
		if (entry.r_offset - module->address < sizeof module->words)
			module->words[(entry.r_offset - module->address) / 8] = entry.r_addend;
	return false;
}

static uint64_t text_of_module(const ModuleReader *reader, uint64_t address,
			       const GoModuleClues *clues)
{
	Module module = { .address = address };
	uint8_t bytes[sizeof module.words];
	uint64_t offset;
	if (!elf_file_offset_of(reader->file, address, &offset))
		return 0;
	Cursor cursor =
		cursor_over(bytes, elf_file_read_some(reader->file, offset, bytes, sizeof bytes));
	for (size_t i = 0; i < WORDS; i++)
		module.words[i] = cursor_unsigned(&cursor, reader->word);
	/* In a PIE, lld leaves the pointers zero, for the dynamic linker to fill in. */
	if (!module.words[TABLE_WORD] && reader->relocations)
		visit_blocks(reader, reader->relocations->offset, reader->relocations->size,
			     relocate, &module);
	const uint64_t *words = module.words;
	return words[TABLE_WORD] == clues->table && words[NAMES_WORD] == clues->names &&
			       words[LOWEST_PC_WORD] == words[TEXT_WORD] + clues->first_entry
		       ? words[TEXT_WORD]
		       : 0;
}

typedef struct {
	const GoModuleClues *clues;
	uint64_t start; /* the address of the data being searched */
	size_t tried;
	uint64_t text;
} Search;

static bool try_module(const ModuleReader *reader, Search *search, uint64_t address)
{
	search->text = text_of_module(reader, address, search->clues);
	return search->text || ++search->tried >= MAX_CANDIDATES;
}

static bool search_data(const ModuleReader *reader, Cursor block, uint64_t into, void *data)
{
	Search *search = data;
	for (uint64_t at = search->start + into; cursor_left(&block); at += reader->word)
		if (cursor_unsigned(&block, reader->word) == search->clues->table &&
		    try_module(reader, search, at))
			return true;
	return false;
}

static bool search_relocations(const ModuleReader *reader, Cursor block,
			       G_GNUC_UNUSED uint64_t into, void *data)
{
	Search *search = data;
	for (Elf64_Rela entry; next_relative(&block, &entry);)
		if ((uint64_t)entry.r_addend == search->clues->table &&
		    try_module(reader, search, entry.r_offset))
			return true;
	return false;
}

uint64_t go_module_text(const ElfFile *file, const GoModuleClues *clues)
{
	ModuleReader reader = { .file = file, .word = elf_file_is_64_bit(file) ? 8 : 4 };
	if (reader.word == 8)
		reader.relocations =
			elf_file_section(file, ".rela.dyn") ?: elf_file_section(file, ".rela");
	const ElfSection *own = elf_file_section(file, ".go.module");
	if (own)
		return text_of_module(&reader, own->address, clues);

	Search search = { .clues = clues };
	if (reader.relocations &&
	    visit_blocks(&reader, reader.relocations->offset, reader.relocations->size,
			 search_relocations, &search))
		return search.text;
	size_t count;
	const Elf64_Phdr *segments = elf_file_program_headers(file, &count);
	for (size_t i = MIN(count, IMAGE_MAX_SEGMENTS); i-- > 0;) {
		uint64_t skipped = -segments[i].p_vaddr % reader.word;
		search.start = segments[i].p_vaddr + skipped;
		if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_W) &&
		    visit_blocks(&reader, segments[i].p_offset + skipped, segments[i].p_filesz,
				 search_data, &search))
			break;
	}
	return search.text;
}
