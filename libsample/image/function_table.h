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

/* False when no function holds that file offset. The name is valid until the next call. */
bool function_table_find(FunctionTable *table, uint64_t offset, Function *function);

/*
 * Promises that the lookups until the next such call are all among these offsets. A very large
 * symbol table is then read again for each promise, instead of being kept in memory.
 */
void function_table_expect(FunctionTable *table, const uint64_t *offsets, size_t count);

/* The heap that its indexes take, in bytes. */
size_t function_table_memory(const FunctionTable *table);

/* Ask after a run of lookups. False when the file has been overwritten, which voids them. */
bool function_table_is_current(const FunctionTable *table);

/*
 * Both in one, for functions with names only, and in ELF addresses (the start too), since a debug
 * file has no offsets.
 */
bool function_table_find_name(FunctionTable *table, uint64_t address, Function *function);
