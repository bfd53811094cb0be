/*
 * The functions of an ELF, from its symbols, PLT, MiniDebugInfo or Go's table. Code that none of
 * those cover gets the nameless range of its unwind entry. For one thread at a time.
 */
#pragma once

#include "libsample/image/elf_file.h"

typedef struct FunctionTable FunctionTable;

/* Keeps a reference to `file`, and reads nothing until the first lookup. */
FunctionTable *function_table_new(ElfFile *file);
void function_table_free(FunctionTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionTable, function_table_free)

/* False when no function holds that file offset. The name is valid until the next call. */
bool function_table_find(FunctionTable *table, uint64_t offset, Function *function);

/*
 * Declares that all lookups until the next such call are among these offsets. A very large symbol
 * table is then read again for each set of offsets, instead of being kept in memory.
 */
void function_table_expect(FunctionTable *table, const uint64_t *offsets, size_t count);

/* The heap that its indexes take, in bytes. */
size_t function_table_memory(const FunctionTable *table);

/*
 * Call it after a run of lookups. False when the file has been overwritten, so that their results
 * cannot be trusted.
 */
bool function_table_is_current(const FunctionTable *table);

/*
 * A lookup and function_table_is_current() in one call, which finds only functions that have names.
 * `address` and the function's start are ELF addresses, since a debug file has no offsets.
 */
bool function_table_find_name(FunctionTable *table, uint64_t address, Function *function);
