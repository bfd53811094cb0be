/* What is wrong with a file that is being imported. The command adds the file's name. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets `error` and returns false, for use as `return import_fail(...)`. */
bool import_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
