/* A real file's rules, by ELF address, compiled as they are asked for. Failures abort. */
#pragma once

#include "daemon/unwind/compiler.h"
#include "daemon/unwind/walk.h"

typedef struct {
	ElfFile *file;
	RuleCompiler *compiler;
	GHashTable *pages;
} CompiledFile;

CompiledFile *compiled_file_open(const char *path);
void compiled_file_free(CompiledFile *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompiledFile, compiled_file_free)

FoundCode compiled_file_code(CompiledFile *compiled, uint64_t file_offset);
FoundCode compiled_file_text(CompiledFile *compiled, uint64_t file_offset);
const Rule *compiled_file_rule(CompiledFile *compiled, uint64_t address);
