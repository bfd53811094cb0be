/* The tables in which a running HotSpot JVM describes its own structures to debuggers. */
#pragma once

#include "daemon/runtimes/java/layout.h"
#include "daemon/runtimes/remote_memory.h"

#include <glib.h>

typedef struct VmTables VmTables;

/*
 * `symbols` has the process's address for each JavaSymbolId. NULL if the tables cannot be read or
 * are not filled in.
 */
VmTables *vm_tables_read(const RemoteMemory *memory, const uint64_t *symbols);
void vm_tables_free(VmTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VmTables, vm_tables_free)

/*
 * For "Type::member", the member's offset, or its address if it is static. For "Type", its size.
 * Releases rename things, so `names` may list several between spaces. False if none is there.
 */
bool vm_tables_find(const VmTables *tables, const char *names, uint64_t *value);

/* The C string at that address, cut to the buffer. False if it cannot be read. */
bool vm_read_text(const RemoteMemory *memory, uint64_t address, char *text, size_t size);
