/* The rules of a running process, from its mappings at one moment. */
#pragma once

#include "daemon/unwind/kernel_layout.h"
#include "tests/daemon/unwind/compiled_file.h"

enum {
	PROCESS_MAX_RANGES = 64
};

/* The image of a range is FIRST_IMAGE plus its index. */
typedef struct {
	size_t count;
	CodeRange ranges[PROCESS_MAX_RANGES];
	CompiledFile *files[PROCESS_MAX_RANGES];
} RunningCode;

RunningCode *running_code_read(pid_t pid);
void running_code_free(RunningCode *code);

/* Each is a CodeFinder's `find`. */
FoundCode running_code_find(void *context, uint64_t address);
FoundCode running_code_find_text(void *context, uint64_t address);
