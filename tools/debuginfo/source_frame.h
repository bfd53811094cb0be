/* A place in the source. */
#pragma once

#include <stdint.h>

typedef struct {
	const char *function; /* demangled; NULL when unknown */
	const char *file;     /* NULL when unknown */
	uint32_t line;	      /* 0 when unknown */
	uint32_t start_line;  /* of its declaration; 0 when unknown or in another file */

	/* For profiles that a compiler reads. An archive's names have none of these. */
	const char *linkage_name; /* the function's symbol; NULL when unknown */
	uint32_t declared_line;	  /* start_line, in whichever file that is */
	uint32_t discriminator;	  /* tells the blocks of one line apart */
} SourceFrame;
