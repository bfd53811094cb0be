/* A process's mappings as the in-kernel unwinder sees them, in its arena. */
#pragma once

#include "daemon/collect/processes/task.h"
#include "daemon/unwind/kernel_layout.h"

CodeRange code_range_of(const Mapping *mapping);

/* The map at that generation of the arena, or NULL once it has been evicted. */
const CodeMap *code_map_at(const Arena *arena, uint64_t generation);

/* Whether `map`, which may be NULL, has the same code at that address as `space`. */
bool code_map_holds(const CodeMap *map, const AddressSpace *space, uint64_t address);

/* Brings the process's map up to date. It keeps its generation if nothing in it changes. */
void code_map_publish(Arena *arena, const LiveProcess *process);
