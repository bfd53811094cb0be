/* How a writer names code, and when it starts another file. */
#pragma once

#include "libsample/store/sample.h"

/*
 * Finds the function at each of `offsets`, which ascend and are already moved back into the call
 * for return addresses. `functions` comes zeroed: where none is known, leave the size 0 and set
 * `unnamed`. The strings must last until the next call, or the end of the flush. It is called when
 * a chunk is written, once for each image that has new frames. For as long as the image is held,
 * each chunk asks again about unnamed frames of IMAGE_JIT, and those that are UNNAMED_FILE_SLOW.
 */
typedef void (*FindFunctions)(Image *image, const uint64_t *offsets, size_t count,
			      Function *functions, void *data);

typedef struct {
	FindFunctions find_functions; /* may be NULL */
	void *data;
	/* When to start another file; 0 for the default. */
	uint64_t file_age; /* ns */
	uint64_t file_size;
	uint32_t file_nodes; /* which bounds the writer's memory */
	/*
	 * Round the weight of a wait within one slot to three digits, which halves such rows' size.
	 */
	bool rounds_waits;
} WriterOptions;
