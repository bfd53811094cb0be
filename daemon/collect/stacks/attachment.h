/* Has a loader read what a runtime tells of itself only in its process's memory. */
#pragma once

#include "daemon/collect/loader.h"
#include "daemon/collect/processes/task.h"

/* `error` is EPERM if the process may not be read. On success its interpreter is now attached. */
typedef void AttachmentEnded(void *context, LiveProcess *process, int error);

/* Does nothing if the process's interpreter is attached, being read, or has failed too often. */
void attachment_start(Loader *loader, LiveProcess *process, AttachmentEnded *ended, void *context);
