/* Finds the stacks of waits that are still going on, from the registers that a sweep has given. */
#pragma once

#include "daemon/collect/waits/wait_records.h"
#include "daemon/collect/waits/wait_sources.h"
#include "daemon/collect/waits/wait_stack.h"

typedef struct OpenWaits OpenWaits;

/* `stack` is only lent. */
typedef void OpenWaitFound(void *context, uint64_t thread_id, uint64_t since, WaitStack *stack);

OpenWaits *open_waits_new(const WaitSources *sources, OpenWaitFound *found, void *context);
/* After loader_stop(). */
void open_waits_free(OpenWaits *open);

/* Copies `place`. `found` is called once for it, later, unless it is dropped or its thread runs. */
void open_waits_add(OpenWaits *open, const OpenWaitReport *place, Task *task);
/* The thread's wait is over. */
void open_waits_drop(OpenWaits *open, uint64_t thread_id);

/* Call it after loaders have run. */
void open_waits_advance(OpenWaits *open);
/* Whether stacks are still being looked for. */
bool open_waits_are_busy(const OpenWaits *open);
/* Calls `found` for all waits that are left, with only the kernel's frames if need be. */
void open_waits_finish(OpenWaits *open);
