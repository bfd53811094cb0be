/* Labels, which are kept and compared as the text KEY=VALUE. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Drops spaces around each key and value, in place. `labels` may be NULL. A usage error names
 * `option`.
 */
bool labels_parse(GStrv labels, const char *option, GError **error);

/* Adds to `*labels` those of `others` whose keys it lacks. Either list may be NULL. */
void labels_inherit(GStrv *labels, char *const *others);
