/* A place in the source. */
#pragma once

#include <stdint.h>

typedef struct {
	const char *function; /* demangled; NULL when unknown */
	const char *file;     /* NULL when unknown */
	uint32_t line;	      /* 0 when unknown */
	uint32_t start_line;  /* of its declaration; 0 when unknown or in another file */
} SourceFrame;
