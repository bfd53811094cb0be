/* The values of SELECT's flags, as people type them. Failures are usage errors. */
#pragma once

#include "tools/query/selection.h"

/* Lists such as "0-3,8". `*ids` is left alone if `typed` is NULL. */
bool id_list_parse(const char *option, GStrv typed, GArray **ids, GError **error);
/* Lists such as "futex,run-queue", as Selection.waits has them. */
bool wait_list_parse(GStrv typed, unsigned *waits, GError **error);
/* Commas between the slashes of "cpu/event=1,umask=2/" belong to the name. */
GStrv event_list_split(GStrv typed);

/*
 * Sets the selection's range as time_parse_range() does. Either end may also be "+DURATION": from
 * the first sample held, or for `until` from `since`.
 */
bool range_parse(const char *prefix, const char *since, const char *until, Selection *selection,
		 GError **error);
