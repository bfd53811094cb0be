/* Debug info that the parts of one profile use while they are filled on several threads. */
#pragma once

#include "tools/debuginfo/debug_info.h"

typedef struct {
	DebugInfo *info;
	GMutex lock; /* hold it for each use of `info`, unless no other thread has a reference */
	gatomicrefcount references;
} SharedDebug;

/* `source` is a session or archive whose own names are asked first, or NULL. */
SharedDebug *shared_debug_new(const DebugOptions *options, const char *source, GError **error);
SharedDebug *shared_debug_ref(SharedDebug *debug);
void shared_debug_unref(SharedDebug *debug);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SharedDebug, shared_debug_unref)

/* Whether the caller's reference is the only one. */
bool shared_debug_is_idle(SharedDebug *debug);
