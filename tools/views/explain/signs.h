/* What the vital signs add to an explanation. Where there are none, they add nothing. */
#pragma once

#include "tools/views/explain/rises.h"

/*
 * Adds what `rises` lacks: rises of resident memory, as when a leak is small beside the churn, and
 * of the use of disks that are too fast to be waited for long.
 */
bool signs_find_rises(const Inquiry *inquiry, GArray *rises, GError **error);

/*
 * Whose use of disks rose most during `rise`: "backup.service wrote 45 MB/s", or "it wrote...".
 * `text` is NULL unless one clearly did. A rise that the signs showed is told of its own service.
 */
bool signs_describe_disk_use(const Inquiry *inquiry, const Rise *rise, char **text, GError **error);
