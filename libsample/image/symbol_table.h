/*
 * The code symbols of one .symtab or .dynsym, by ELF address. Only their ranges are kept in memory:
 * a name is read when it is asked for.
 */
#pragma once

#include "libsample/image/elf_file.h"
#include "libsample/image/range_index.h"

/* The ELF addresses [start, end). */
typedef struct {
	uint64_t start, end;
} Extent;

typedef struct SymbolTable SymbolTable;

/* `type` is SHT_SYMTAB or SHT_DYNSYM. Empty when there is none. `file` must outlive it. */
SymbolTable *symbol_table_new(const ElfFile *file, uint32_t type);
/*
 * Likewise, but a very large table is narrowed: it keeps only the symbols that decide the names of
 * `wanted`, and knows no others.
 */
SymbolTable *symbol_table_new_for(const ElfFile *file, uint32_t type, Addresses wanted);
void symbol_table_free(SymbolTable *table);

bool symbol_table_is_narrow(const SymbolTable *table);
/* The heap that it takes, in bytes. */
size_t symbol_table_memory(const SymbolTable *table);

/* The symbol whose size covers `address`. Among aliases, the public name wins. */
bool symbol_table_find(const SymbolTable *table, uint64_t address, Extent *extent, GString *name);

/*
 * Finds a label: the symbol without a size that `address` follows. Its extent reaches to the next
 * symbol, or to the end of its section.
 */
bool symbol_table_find_label(const SymbolTable *table, uint64_t address, Extent *extent,
			     GString *name);

/* The name of any symbol of the table, by its number. */
bool symbol_table_name(const SymbolTable *table, uint64_t number, GString *name);

/* The function of that name, whatever its version; a current, exported one if there are several. */
bool symbol_table_address_of(const SymbolTable *table, const char *name, uint64_t *address);
