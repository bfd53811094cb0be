#include "tools/views/annotate/targets.h"

#include "tools/debuginfo/demangle.h"

#include <inttypes.h>

enum {
	MAX_SYMBOL_LENGTH = 4096
};

struct Targets {
	DebugImage *image;
	Function function;
	const char *name;
	uint64_t address;
	GHashTable *relocations; /* Elf64_Rela by the address that it fills in; read on first use */
	GBytes *relocation_bytes;
};

Targets *targets_new(DebugImage *image, const Function *function, const char *name,
		     uint64_t address)
{
	Targets *targets = g_new(Targets, 1);
	*targets = (Targets){
		.image = image, .function = *function, .name = name, .address = address
	};
	return targets;
}

void targets_free(Targets *targets)
{
	g_clear_pointer(&targets->relocations, g_hash_table_unref);
	g_bytes_unref(targets->relocation_bytes);
	g_free(targets);
}

bool targets_is_inside(const Targets *targets, uint64_t address)
{
	return address - targets->address < targets->function.size;
}

static char *with_distance(const char *name, uint64_t distance)
{
	return distance ? g_strdup_printf("%s+0x%" PRIx64, name, distance) : g_strdup(name);
}

static char *name_address(const Targets *targets, uint64_t address)
{
	if (targets_is_inside(targets, address))
		return with_distance(targets->function.name ? targets->name : "",
				     address - targets->address);

	/* The offset is right only in the function's own segment, so check that it maps back. */
	uint64_t offset = targets->function.start + (address - targets->address), back;
	Function function;
	if (!debug_image_address(targets->image, offset, &back) || back != address ||
	    !debug_image_function(targets->image, offset, &function))
		return NULL;
	g_autofree char *name = demangle(function.name, function.source);
	return with_distance(name, offset - function.start);
}

static const Elf64_Rela *find_relocation(Targets *targets, const ElfFile *file, uint64_t slot)
{
	if (!targets->relocations) {
		targets->relocations = g_hash_table_new(NULL, NULL);
		const ElfSection *section = elf_file_section(file, ".rela.dyn");
		if (section)
			targets->relocation_bytes =
				elf_file_read_bytes(file, section->offset, section->size);
		size_t size = 0;
		const Elf64_Rela *entries = NULL;
		if (targets->relocation_bytes)
			entries = g_bytes_get_data(targets->relocation_bytes, &size);
		for (size_t i = 0; i < size / sizeof *entries; i++)
			g_hash_table_insert(targets->relocations,
					    GSIZE_TO_POINTER(entries[i].r_offset),
					    (gpointer)&entries[i]);
	}
	return g_hash_table_lookup(targets->relocations, GSIZE_TO_POINTER(slot));
}

static char *name_dynamic_symbol(const ElfFile *file, uint64_t index)
{
	const ElfSection *symbols = elf_file_section(file, ".dynsym");
	const ElfSection *strings = elf_file_section(file, ".dynstr");
	Elf64_Sym symbol;
	if (!symbols || !strings || index >= symbols->size / sizeof symbol ||
	    !elf_file_read(file, symbols->offset + index * sizeof symbol, &symbol, sizeof symbol) ||
	    symbol.st_name >= strings->size)
		return NULL;
	char name[MAX_SYMBOL_LENGTH + 1] = "";
	elf_file_read_some(file, strings->offset + symbol.st_name, name,
			   MIN(MAX_SYMBOL_LENGTH, strings->size - symbol.st_name));
	return *name ? demangle(name, NAMES_DYNSYM) : NULL;
}

/*
 * Rust and -fno-plt code call through the global offset table. Any other slot is a variable, which
 * may have changed since it was relocated.
 */
static char *name_slot(Targets *targets, uint64_t slot)
{
	const ElfFile *file = debug_image_binary(targets->image, NULL);
	if (!file || elf_file_info(file)->machine != EM_X86_64 || !elf_file_is_64_bit(file))
		return NULL;
	const ElfSection *table = elf_file_section(file, ".got");
	if (!table || slot - table->address >= table->size)
		return NULL;
	const Elf64_Rela *relocation = find_relocation(targets, file, slot);
	if (!relocation)
		return NULL;
	if (ELF64_R_TYPE(relocation->r_info) == R_X86_64_RELATIVE)
		return name_address(targets, relocation->r_addend);
	if (ELF64_R_TYPE(relocation->r_info) == R_X86_64_GLOB_DAT)
		return name_dynamic_symbol(file, ELF64_R_SYM(relocation->r_info));
	return NULL;
}

char *targets_name(Targets *targets, const Instruction *instruction)
{
	if (instruction->slot)
		return name_slot(targets, instruction->slot);
	return instruction->target ? name_address(targets, instruction->target) : NULL;
}
