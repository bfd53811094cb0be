#include "tools/profile/shared_debug.h"

SharedDebug *shared_debug_new(const DebugOptions *options, const char *source, GError **error)
{
	DebugInfo *info = debug_info_new(options, error);
	if (!info)
		return NULL;
	if (source)
		debug_info_use_archive(info, source);
	SharedDebug *debug = g_new(SharedDebug, 1);
	debug->info = info;
	g_mutex_init(&debug->lock);
	g_atomic_ref_count_init(&debug->references);
	return debug;
}

SharedDebug *shared_debug_ref(SharedDebug *debug)
{
	g_atomic_ref_count_inc(&debug->references);
	return debug;
}

void shared_debug_unref(SharedDebug *debug)
{
	if (!g_atomic_ref_count_dec(&debug->references))
		return;
	debug_info_free(debug->info);
	g_mutex_clear(&debug->lock);
	g_free(debug);
}

bool shared_debug_is_idle(SharedDebug *debug)
{
	return g_atomic_ref_count_compare(&debug->references, 1);
}
