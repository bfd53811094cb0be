/* The code that is loaded into the kernel now. Whatever we may not see is left out. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
	uint64_t start;
	uint64_t size;
	char name[128];
} LoadedCode;

/* Arrays of LoadedCode. Since Linux 6.4 a module's size counts data that lies elsewhere. */
GArray *loaded_modules(const char *procfs);
GArray *loaded_bpf_functions(void);
