/* Lets only so many threads work at once, which bounds the memory that their answers take. */
#pragma once

#include "tools/query/query.h"

typedef struct {
	GMutex lock;
	GCond returned;
	unsigned free;
} Turns;

void turns_init(Turns *turns, unsigned count);
void turns_clear(Turns *turns);

/* Waits for one. False if the watcher cancels meanwhile. */
bool turns_take(Turns *turns, const Watcher *watcher, GError **error);
void turns_return(Turns *turns);
