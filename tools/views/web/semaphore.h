/* Lets only so many threads work at once, which bounds the memory that their answers take. */
#pragma once

#include "tools/query/query.h"

typedef struct {
	GMutex lock;
	GCond returned;
	unsigned free;
} Semaphore;

void semaphore_init(Semaphore *semaphore, unsigned count);
void semaphore_clear(Semaphore *semaphore);

/* Waits for a free place. False if `on_progress` cancels meanwhile. */
bool semaphore_acquire(Semaphore *semaphore, const ProgressCallback *on_progress, GError **error);
void semaphore_release(Semaphore *semaphore);
