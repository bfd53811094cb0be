/* Labels, which are kept and compared as the text KEY=VALUE. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Drops spaces around each key and value, in place. `labels` may be NULL. A usage error names
 * `option`. */
bool labels_parse(GStrv labels, const char *option, GError **error);

bool labels_have_same_key(const char *a, const char *b);
