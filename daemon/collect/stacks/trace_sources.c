#include "daemon/collect/stacks/trace_sources.h"

#include "daemon/collect/named_image.h"
#include "daemon/runtimes/kernel_targets.h"

#include <sys/stat.h>

enum {
	MAX_CPUS = 8192
};

typedef struct {
	uint32_t tid;
	GBytes *trace;
} NotedTrace;

struct TraceSources {
	Arena *arena;
	bool has_kernel_pids; /* we are in the first pid namespace */
	GArray *noted;	      /* by CPU */
	PinnedReaders *readers;
	TraceKeys *keys, own_keys;
	FunctionCache *functions;
};

static bool find_in_list(void *list, uint64_t offset, Function *function)
{
	return function_list_find(list, offset, function);
}

static Image *wrap_functions(const ImageInfo *info, FunctionList *list)
{
	static const Namer namer = { .find = find_in_list,
				     .release = (GDestroyNotify)function_list_free };
	return named_image_new(info, &namer, list);
}

static bool is_in_first_pid_namespace(const char *procfs)
{
	const ino_t first_namespace = 0xeffffffc; /* the kernel's PROC_PID_INIT_INO */
	g_autofree char *path = g_build_filename(procfs, "self/ns/pid", NULL);
	struct stat status;
	return stat(path, &status) == 0 && status.st_ino == first_namespace;
}

static void clear_noted(void *noted)
{
	g_clear_pointer(&((NotedTrace *)noted)->trace, g_bytes_unref);
}

TraceSources *trace_sources_new(const char *procfs, KernelUnwinder *unwinder,
				PinnedReaders *readers, size_t cache_bytes)
{
	TraceSources *sources = g_new0(TraceSources, 1);
	sources->arena = unwinder ? kernel_unwinder_arena(unwinder) : NULL;
	sources->has_kernel_pids = unwinder && is_in_first_pid_namespace(procfs);
	sources->noted = g_array_new(FALSE, TRUE, sizeof(NotedTrace));
	g_array_set_clear_func(sources->noted, clear_noted);
	sources->readers = readers;
	TraceKeys *keys = sources->keys = unwinder  ? kernel_unwinder_trace_keys(unwinder)
					  : readers ? pinned_readers_keys(readers)
						    : &sources->own_keys;
	keys->secret = (uint64_t)g_random_int() << 32 | g_random_int();
	sources->functions = function_cache_new(keys, wrap_functions, cache_bytes);
	return sources;
}

void trace_sources_free(TraceSources *sources)
{
	function_cache_free(sources->functions);
	g_array_unref(sources->noted);
	g_free(sources);
}

FunctionCache *trace_sources_functions(const TraceSources *sources)
{
	return sources->functions;
}

TraceKeys trace_sources_keys(const TraceSources *sources)
{
	return *sources->keys;
}

static void put_target(Arena *arena, uint32_t kernel_pid, const RuntimeTarget *target)
{
	uint64_t position = arena_find(arena, key_of_target(kernel_pid));
	if (!position || !runtime_target_is_copy(arena_at(arena, position), target))
		arena_put(arena, key_of_target(kernel_pid), target, sizeof *target);
}

void trace_sources_update(TraceSources *sources, const LiveProcess *process,
			  const RuntimeTarget *target)
{
	static const RuntimeTarget none = { .runtime = RUNTIME_COUNT };
	uint32_t kernel_pid = sources->has_kernel_pids ? process->facts.pid : process->kernel_pid;
	if (sources->readers)
		pinned_readers_set_target(sources->readers, process->facts.pid, target);
	else if (sources->arena && kernel_pid)
		put_target(sources->arena, kernel_pid, target ?: &none);
}

bool trace_sources_note(TraceSources *sources, const TallySample *output)
{
	GBytes *trace = output->cpu < MAX_CPUS ? function_cache_learn(sources->functions,
								      output->raw, output->raw_size)
					       : NULL;
	if (!trace)
		return false;
	if (output->cpu >= sources->noted->len)
		g_array_set_size(sources->noted, output->cpu + 1);
	NotedTrace *noted = &g_array_index(sources->noted, NotedTrace, output->cpu);
	clear_noted(noted);
	*noted = (NotedTrace){ output->tid, trace };
	return true;
}

static GBytes *take_noted(TraceSources *sources, const TallySample *sample)
{
	if (sample->cpu >= sources->noted->len)
		return NULL;
	NotedTrace *noted = &g_array_index(sources->noted, NotedTrace, sample->cpu);
	if (noted->tid != sample->tid)
		clear_noted(noted);
	return g_steal_pointer(&noted->trace);
}

/* A trace that came too late for its sample still has functions that later traces refer to. */
static GBytes *take_read(TraceSources *sources, const TallySample *sample)
{
	for (;;) {
		bool is_own;
		g_autoptr(GBytes) read = pinned_readers_take(sources->readers, sample, &is_own);
		if (!read)
			return NULL;
		g_autoptr(GBytes) trace = function_cache_learn(
			sources->functions, g_bytes_get_data(read, NULL), g_bytes_get_size(read));
		if (is_own)
			return g_steal_pointer(&trace);
	}
}

GBytes *trace_sources_take(TraceSources *sources, const TallySample *sample)
{
	return sources->readers ? take_read(sources, sample) : take_noted(sources, sample);
}
