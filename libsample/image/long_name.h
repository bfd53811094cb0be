/*
 * Function names of any length. One that is too long to store becomes its start, a gap, its end and
 * a hash of it all, so that two which differ anywhere stay two.
 */
#pragma once

#include "libsample/image/byte_source.h"

#define LONG_NAME_GAP "\xe2\x80\xa6" /* an ellipsis */

enum {
	LONG_NAME_MAX_KEPT = 16384 - sizeof "@plt", /* a sample file takes 16384 */
	LONG_NAME_MAX_READ = 1 << 20,
	LONG_NAME_START = 4096, /* how many bytes a shortened name keeps of its start */
};

/* Shortens a name in place if it is longer than LONG_NAME_MAX_KEPT bytes. */
void long_name_shorten(GString *name);

/* Appends the gap, and the end and hash of `whole`, to what is to be shown of its start. */
void long_name_append_end(GString *start, const char *whole);

/*
 * The text from `offset` up to the byte `last` or a NUL, shortened. False when it is empty, has no
 * end, or is longer than LONG_NAME_MAX_READ.
 */
bool long_name_read(const ByteSource *source, uint64_t offset, char last, GString *name);
