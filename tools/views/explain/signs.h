/* What the vital signs add to an explanation. Where there are none, they add nothing. */
#pragma once

#include "tools/views/explain/rises.h"

/*
 * Adds what `rises` lacks: rises of resident memory, as when a leak is small beside the churn, and
 * of the use of disks that are too fast to be waited for long.
 */
bool signs_find_rises(const Inquiry *inquiry, GArray *rises, GError **error);

/*
 * Says whose use of disks rose most during `rise`: "backup.service wrote 45 MB/s", or "it
 * wrote...". `*text` is NULL unless one service's clearly did. For a rise that was found in the
 * vital signs, only its own service is considered.
 */
bool signs_describe_disk_use(const Inquiry *inquiry, const Rise *rise, char **text, GError **error);
