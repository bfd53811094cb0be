/* One of OProfile's sample files: a header, and a hash table of counts by address or by call. */
#pragma once

#include "libsample/image/cursor.h"

#include <glib.h>

typedef struct {
	uint32_t event_code;
	bool kernel, callee_kernel;
	double cpu_mhz;
	int64_t mtime; /* of the image, in epoch seconds; 0 where it is no file */
	Cursor nodes;
} OprofileFile;

/* The result points into `bytes`. */
bool oprofile_file_parse(const void *bytes, size_t size, OprofileFile *file, GError **error);

/*
 * Gives the next entry, or false at the end. A key is an offset or, for an arc, the caller's offset
 * in its high 32 bits and the callee's in the low ones. The same key may come twice.
 */
bool oprofile_file_next(OprofileFile *file, uint64_t *key, uint32_t *count);
