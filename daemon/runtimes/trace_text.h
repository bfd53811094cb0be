/* A name that a walk has copied from a runtime whose characters have a fixed width. */
#pragma once

#include "daemon/runtimes/trace.h"
#include "libsample/image/cursor.h"

#include <glib.h>

/*
 * Takes the bytes of `part` from the cursor, and appends them as UTF-8. False if they are
 * malformed.
 */
bool trace_text_decode(Cursor *cursor, TraceText part, GString *text);
