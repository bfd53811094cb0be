/*
 * The functions of an ELF: from its symbols, PLT, MiniDebugInfo or Go's table, and where those are
 * silent, as the nameless ranges of its unwind entries. For one thread at a time.
 */
#pragma once

#include "libsample/image/elf_file.h"

typedef struct FunctionTable FunctionTable;

/* Takes a reference to `file`, and reads nothing until the first lookup. */
FunctionTable *function_table_new(ElfFile *file);
void function_table_free(FunctionTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionTable, function_table_free)

/*
 * False when no function holds that file offset, or the file has been overwritten since it was
 * opened. The name is valid until the next call.
 */
bool function_table_find(FunctionTable *table, uint64_t offset, Function *function);
/*
 * The same for functions with names only, and in ELF addresses (the start too), since a debug file
 * has no offsets.
 */
bool function_table_find_name(FunctionTable *table, uint64_t address, Function *function);

/* Gives back the memory of the indexes, which the next lookup builds again. */
void function_table_trim(FunctionTable *table);
