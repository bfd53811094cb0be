/*
 * A file that was flushed often has many small chunks, which compress badly. This joins the
 * segments of each type into large chunks, without decoding them, so no id or row changes.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* NULL when `file` is damaged. */
GBytes *compact_file(GBytes *file, uint32_t salt);
