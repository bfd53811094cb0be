#include "daemon/collect/clock.h"
#include "daemon/collect/collector_parts.h"
#include "daemon/collect/named_image.h"
#include "libsample/store/memory_events.h"

#include <malloc.h>

enum {
	/* Checking for unseen exits takes a system call per thread, so with many it is rarer. */
	TIDIES_PER_CHECK = 10,
	THREADS_CHECKED_PER_TIDY = 50,
	/* Limits for caches, processes and waiting samples. The writer's tables come on top. */
	DAEMON_BYTES = 13 << 20,
	RECORDING_BYTES = 96 << 20,
	SHARE_WORTH_RETURNING = 16, /* one part in this many of that limit */
};

static void *wrap_kernel_image(KernelImage *image)
{
	return named_image_of_kernel(image);
}

typedef struct {
	Process *process;
	uint64_t time;
} Exit;

static void write_exit(Writer *writer, void *data)
{
	Exit *exit = data;
	writer_add_exit(writer, exit->process, exit->time);
	process_unref(exit->process);
}

static void on_process_ended(void *context, LiveProcess *process, uint64_t time)
{
	Collector *collector = context;
	runtime_stacks_update(collector->runtimes, process);
	if (collector->allocations)
		allocations_end_process(collector->allocations, process, time);
	if (collector->growth)
		growth_end_process(collector->growth, process->facts.pid, time);
	if (time && process->stored && !writer_queue_is_full(collector->writer_queue))
		writer_queue_call(collector->writer_queue, write_exit,
				  &(Exit){ process_ref(process->stored), time }, sizeof(Exit));
}

static void start_naming(Collector *collector)
{
	binaries_find_names(&collector->binaries);
	generated_codes_find_names(&collector->generated);
}

/* Called on the writer's thread, when it needs names that no loader is looking for. */
static void demand_names(void *context)
{
	Collector *collector = context;
	if (collector->machine.replay) {
		start_naming(collector);
	} else {
		collector->names_demanded = true;
		loader_wake(collector->loader);
	}
}

static void set_up_code(Collector *collector, const CollectorOptions *options)
{
	const Machine *machine = &collector->machine;
	collector->loader = loader_new(machine->replay);
	collector->memory_limit = options->is_daemon ? DAEMON_BYTES : RECORDING_BYTES;
	collector->load_context = (LoadContext){
		machine, collector->loader, &collector->budget, { demand_names, collector }
	};
	collector->binaries.load_context = collector->generated.load_context =
		&collector->load_context;
	collector->held = held_files_new(&collector->binaries);
	collector->files = mapped_files_new(&collector->binaries, collector->held);
	collector->runtimes = runtime_stacks_new(
		&(RuntimeStacksOptions){ .load_context = &collector->load_context,
					 .writer_queue = collector->writer_queue,
					 .is_on = !options->no_runtimes,
					 .unwinder = options->unwinder,
					 .readers = options->readers,
					 .cache_bytes = collector->memory_limit / 4 });
	collector->sources = (CodeSources){ .machine = machine,
					    .loader = collector->loader,
					    .files = collector->files,
					    .generated = &collector->generated,
					    .runtimes = collector->runtimes,
					    .keep_arguments = options->keep_arguments };
}

static void set_up_memory(Collector *collector, const Header *header)
{
	for (uint32_t i = 0; i < header->counter_count && !collector->machine.replay; i++) {
		if (g_strcmp0(header->counters[i].name, ALLOC_EVENT) == 0)
			collector->allocations = allocations_new(collector->writer_queue, i);
		if (g_strcmp0(header->counters[i].name, GROWTH_EVENT) == 0)
			collector->growth = growth_new(&collector->machine, collector->loader,
						       collector->writer_queue, i);
	}
}

static void set_up_waits(Collector *collector, const CollectorOptions *options, uint32_t counter)
{
	WaitSources *sources = &collector->wait_sources;
	*sources = (WaitSources){ .machine = &collector->machine,
				  .loader = collector->loader,
				  .tasks = collector->tasks,
				  .cgroups = collector->cgroups,
				  .resolver = collector->resolver,
				  .runtimes = collector->runtimes,
				  .writer_queue = collector->writer_queue,
				  .counter = counter };
	if ((collector->tracker = options->tracker))
		collector->tracked_waits = tracked_waits_new(
			sources,
			&(TrackedWaitsOptions){ options->tracker, options->sees_all_processes,
						.keeps_cpus = !options->is_daemon });
	else
		collector->switch_waits = switch_waits_new(sources, options->by_cgroup);
}

static void set_up_log(Collector *collector, const char *const *cgroups)
{
	collector->deaths =
		(Deaths){ cgroups, collector->tasks, collector->cgroups, collector->resolver,
			  .writer_queue = collector->writer_queue };
	collector->storms = fork_storms_new(collector->cgroups, collector->writer_queue);
	collector->vitals = vital_signs_new(&collector->machine, cgroups, collector->loader,
					    collector->writer_queue);
}

Collector *collector_new(const CollectorOptions *options, Session *session, const Header *header)
{
	Collector *collector = g_new0(Collector, 1);
	collector->machine = options->machine;
	const Machine *machine = &collector->machine;
	collector->names = g_string_chunk_new(16 << 10);
	collector->writer = writer_new(session, header,
				       &(WriterOptions){ .find_functions = named_image_functions,
							 .data = collector->names,
							 .rounds_waits = options->is_daemon });
	collector->writer_queue = writer_queue_new(collector->writer, machine->replay);
	set_up_code(collector, options);
	set_up_memory(collector, header);
	collector->tasks = tasks_new(&collector->sources, collector->memory_limit / 4,
				     on_process_ended, collector);
	collector->cgroups = cgroup_names_new(machine);
	if (!machine->replay)
		collector->kernel = kernel_map_new(
			&(KernelMapOptions){ .procfs = machine->procfs,
					     .sysfs = machine->sysfs,
					     .cache = machine->cache,
					     .wrap = wrap_kernel_image,
					     .release = (GDestroyNotify)image_unref });
	if (options->unwinder)
		collector->bpf_stacks = bpf_stacks_new(options->unwinder);
	collector->resolver = resolver_new(
		&(ResolverOptions){ .sources = &collector->sources,
				    .kernel = collector->kernel,
				    .pool_bytes = collector->memory_limit / 2,
				    .code_used = options->unwinder ? bpf_stacks_teach : NULL,
				    .context = collector->bpf_stacks });
	for (uint32_t i = 0; i < header->counter_count; i++)
		if (g_strcmp0(header->counters[i].name, "off-cpu") == 0)
			set_up_waits(collector, options, i);
	if (options->keeps_log)
		set_up_log(collector, options->cgroups);
	return collector;
}

void collector_finish(Collector *collector)
{
	if (!collector->writer_queue)
		return;
	uint64_t deadline = clock_now() + LOADING_DEADLINE;
	do {
		resolver_resume(collector->resolver);
		collector_advance(collector, UINT64_MAX);
	} while (collector_is_waiting(collector, UINT64_MAX) && clock_now() < deadline &&
		 loader_wait(collector->loader));
	resolver_give_up(collector->resolver, UINT64_MAX);
	start_naming(collector);
	held_files_close_all(collector->held);
	generated_codes_close(&collector->generated, UINT64_MAX);
	loader_stop(collector->loader);
	if (collector->tracked_waits)
		tracked_waits_finish(collector->tracked_waits);
	/* Those last jobs may have found stacks, and opened files. */
	resolver_give_up(collector->resolver, UINT64_MAX);
	start_naming(collector);
	held_files_close_all(collector->held);
	runtime_stacks_tidy(collector->runtimes);
	if (collector->allocations)
		allocations_finish(collector->allocations);
	g_clear_pointer(&collector->writer_queue, writer_queue_free);
}

void collector_free(Collector *collector)
{
	collector_finish(collector);
	writer_free(collector->writer);
	g_string_chunk_free(collector->names);
	g_clear_pointer(&collector->allocations, allocations_free);
	g_clear_pointer(&collector->growth, growth_free);
	g_clear_pointer(&collector->switch_waits, switch_waits_free);
	g_clear_pointer(&collector->tracked_waits, tracked_waits_free);
	g_clear_pointer(&collector->storms, fork_storms_free);
	g_clear_pointer(&collector->vitals, vital_signs_free);
	resolver_free(collector->resolver);
	g_clear_pointer(&collector->bpf_stacks, bpf_stacks_free);
	g_clear_pointer(&collector->kernel, kernel_map_free);
	cgroup_names_free(collector->cgroups);
	tasks_free(collector->tasks);
	runtime_stacks_free(collector->runtimes);
	mapped_files_free(collector->files);
	held_files_free(collector->held);
	binaries_clear(&collector->binaries);
	loader_free(collector->loader);
	g_free(collector);
}

Writer *collector_writer(Collector *collector)
{
	return collector->writer;
}

WriterQueue *collector_writer_queue(Collector *collector)
{
	return collector->writer_queue;
}

static size_t memory_beside_caches(const Collector *collector)
{
	return tasks_memory(collector->tasks) + resolver_memory(collector->resolver);
}

/* The caches always keep a third, which is enough to work with. */
void collector_trim(Collector *collector)
{
	tasks_trim(collector->tasks);
	size_t others = memory_beside_caches(collector);
	collector->most_beside_caches = MAX(collector->most_beside_caches, others);
	collector->budget.limit =
		collector->memory_limit - MIN(others, collector->memory_limit / 3 * 2);
	budget_trim(&collector->budget);
}

void collector_attach(Collector *collector, uint32_t pid)
{
	tasks_find(collector->tasks, pid, pid);
	if (collector->growth)
		residents_attach(growth_residents(collector->growth), pid);
	if (collector->switch_waits)
		switch_waits_attach(collector->switch_waits, pid);
}

void collector_doubt_mappings(Collector *collector, uint64_t time)
{
	collector->doubted_until = time;
}

void collector_doubt_memory(Collector *collector, const RecordSource *source, uint64_t time)
{
	if (source->role == SOURCE_FREES)
		allocations_doubt(collector->allocations, time);
	else
		growth_forget_mappings(collector->growth);
}

bool collector_is_behind(const Collector *collector)
{
	return !resolver_has_room(collector->resolver) ||
	       writer_queue_is_full(collector->writer_queue);
}

const Allocations *collector_allocations(const Collector *collector)
{
	return collector->allocations;
}

int collector_fd(const Collector *collector)
{
	return loader_fd(collector->loader);
}

bool collector_advance(Collector *collector, uint64_t time)
{
	bool loaded = loader_collect(collector->loader);
	if (tasks_advance(collector->tasks, time) || loaded)
		resolver_resume(collector->resolver);
	if (loaded)
		runtime_stacks_advance(collector->runtimes);
	if (atomic_exchange(&collector->names_demanded, false))
		start_naming(collector);
	if (collector->growth)
		residents_advance(growth_residents(collector->growth));
	if (collector->switch_waits)
		switch_waits_advance(collector->switch_waits);
	if (collector->tracked_waits)
		tracked_waits_advance(collector->tracked_waits);
	collector_trim(collector);
	uint64_t resolved = MIN(time, resolver_waiting_since(collector->resolver));
	return held_files_advance(collector->held, resolved) ||
	       tasks_have_readings(collector->tasks);
}

bool collector_is_waiting(const Collector *collector, uint64_t time)
{
	return resolver_waiting_since(collector->resolver) < time ||
	       (collector->vitals && vital_signs_are_being_read(collector->vitals, time)) ||
	       (collector->tracked_waits && tracked_waits_are_busy(collector->tracked_waits));
}

static void trim_heap(void *unused G_GNUC_UNUSED)
{
	malloc_trim(0);
}

/* Each thread has its own heap, so the loaders' caches cannot grow into what this one freed. */
static void return_freed_memory(Collector *collector)
{
	size_t others = memory_beside_caches(collector);
	if (others + collector->memory_limit / SHARE_WORTH_RETURNING >
	    collector->most_beside_caches)
		return;
	collector->most_beside_caches = others;
	loader_call(collector->loader, trim_heap, NULL);
}

void collector_tidy(Collector *collector, uint64_t now)
{
	resolver_give_up(collector->resolver, now - MIN(now, LOADING_DEADLINE));
	size_t threads = tasks_thread_count(collector->tasks);
	if (++collector->tidies >= MAX(TIDIES_PER_CHECK, threads / THREADS_CHECKED_PER_TIDY))
		collector->tidies = 0;
	tasks_expire(collector->tasks, now, collector->tidies == 0);
	return_freed_memory(collector);
	held_files_check(collector->held, now);
	generated_codes_close(&collector->generated, resolver_waiting_since(collector->resolver));
	kernel_map_expire(collector->kernel);
	if (collector->growth)
		residents_tick(growth_residents(collector->growth));
	runtime_stacks_tidy(collector->runtimes);
	if (collector->switch_waits)
		switch_waits_probe(collector->switch_waits, now);
	if (collector->tracker)
		wait_tracker_adapt(collector->tracker, now);
	if (collector->vitals) {
		vital_signs_tick(collector->vitals, now);
		fork_storms_tick(collector->storms);
	}
}

void collector_refresh(Collector *collector, uint64_t now)
{
	if (collector->vitals) {
		vital_signs_refresh(collector->vitals, now);
		fork_storms_flush(collector->storms);
	}
}

typedef struct {
	Collector *collector;
	void (*drain)(void *context);
	void *context;
} Sweep;

static void take_swept(void *data, const void *reports, size_t size)
{
	const Sweep *sweep = data;
	sweep->drain(sweep->context);
	tracked_waits_take_swept(sweep->collector->tracked_waits, reports, size);
}

void collector_sweep_waits(Collector *collector, uint64_t least_age, void (*drain)(void *context),
			   void *context)
{
	uint64_t start = clock_now();
	if (!collector->tracker || !wait_tracker_sweep(collector->tracker, least_age, take_swept,
						       &(Sweep){ collector, drain, context }))
		return;
	drain(context);
	tracked_waits_end_sweep(collector->tracked_waits, start);
}

void collector_prepare_flush(Collector *collector, uint64_t time)
{
	if (collector->switch_waits)
		switch_waits_close(collector->switch_waits, time);
	runtime_stacks_tidy(collector->runtimes);
	start_naming(collector);
}

CounterTotal collector_total(const Collector *collector, uint32_t counter)
{
	return collector->totals[counter];
}

void collector_list_running(const Collector *collector, GPtrArray *names)
{
	tasks_list_running(collector->tasks, names);
}
