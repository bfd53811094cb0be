#include "daemon/collect/collector.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/named_image.h"
#include "daemon/collect/stacks/sample_stacks.h"
#include "daemon/collect/waits/waits.h"

#include <stdatomic.h>

enum {
	TIDIES_PER_CHECK = 10,
	RECORDS_PER_REPLAY_TIDY = 1 << 12,
	/* For caches, processes and samples that wait. With the writer's tables it stays under 32
	 * MB. */
	DAEMON_BYTES = 14 << 20,
	RECORDING_BYTES = 96 << 20,
};

struct Collector {
	Machine machine;
	GStringChunk *names;
	Writer *writer;
	Outlet *outlet;
	Loader *loader;
	size_t memory_limit;
	Budget budget;
	Loading loading;
	atomic_bool names_demanded;
	Binaries binaries;
	HeldFiles *held;
	GeneratedCodes generated;
	MappedFiles *files;
	RuntimeStacks *runtimes;
	CodeSources sources;
	Tasks *tasks;
	CgroupNames *cgroups;
	KernelMap *kernel;     /* NULL in a replay */
	BpfStacks *bpf_stacks; /* NULL without the in-kernel unwinder */
	Resolver *resolver;
	Waits *waits;		/* NULL without off-CPU */
	uint64_t doubted_until; /* 0 while the mappings are believed */
	uint64_t tidies;
	uint64_t records;
	CounterTotal totals[HEADER_MAX_COUNTERS];
	UserStack stack;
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
	if (time && process->stored && !outlet_is_full(collector->outlet))
		outlet_call(collector->outlet, write_exit,
			    &(Exit){ process_ref(process->stored), time }, sizeof(Exit));
}

static void start_naming(Collector *collector)
{
	binaries_name(&collector->binaries);
	generated_codes_name(&collector->generated);
}

/* On the writer's thread. */
static void demand_names(void *context)
{
	Collector *collector = context;
	if (collector->machine.replay) {
		start_naming(collector);
	} else {
		collector->names_demanded = true;
		loader_ring(collector->loader);
	}
}

static void set_up_code(Collector *collector, const CollectorOptions *options)
{
	const Machine *machine = &collector->machine;
	collector->loader = loader_new(machine->replay);
	collector->memory_limit = options->is_daemon ? DAEMON_BYTES : RECORDING_BYTES;
	collector->loading = (Loading){
		machine, collector->loader, &collector->budget, { demand_names, collector }
	};
	collector->binaries.loading = collector->generated.loading = &collector->loading;
	collector->held = held_files_new(&collector->binaries);
	collector->files = mapped_files_new(&collector->binaries, collector->held);
	collector->runtimes = runtime_stacks_new(
		&(RuntimeStacksOptions){ .loading = &collector->loading,
					 .outlet = collector->outlet,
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

Collector *collector_new(const CollectorOptions *options, Session *session, const Header *header)
{
	Collector *collector = g_new0(Collector, 1);
	collector->machine = options->machine;
	const Machine *machine = &collector->machine;
	collector->names = g_string_chunk_new(16 << 10);
	collector->writer = writer_new(session, header,
				       &(WriterOptions){ .find_functions = named_image_functions,
							 .data = collector->names });
	collector->outlet = outlet_new(collector->writer, machine->replay);
	set_up_code(collector, options);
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
	if (options->off_cpu)
		collector->waits = waits_new(&(WaitsOptions){ .machine = machine,
							      .loader = collector->loader,
							      .tasks = collector->tasks,
							      .cgroups = collector->cgroups,
							      .resolver = collector->resolver,
							      .runtimes = collector->runtimes,
							      .outlet = collector->outlet,
							      .counter = header->counter_count - 1,
							      .by_cgroup = options->by_cgroup });
	return collector;
}

void collector_finish(Collector *collector)
{
	if (!collector->outlet)
		return;
	uint64_t deadline = clock_now() + LOADING_DEADLINE;
	do {
		collector_advance(collector, UINT64_MAX);
		resolver_resume(collector->resolver);
	} while (collector_is_waiting(collector, UINT64_MAX) && clock_now() < deadline &&
		 loader_wait(collector->loader));
	resolver_give_up(collector->resolver, UINT64_MAX);
	start_naming(collector);
	held_files_close_all(collector->held);
	generated_codes_close(&collector->generated, UINT64_MAX);
	loader_stop(collector->loader);
	/* Those last jobs may have found stacks, and opened files. */
	resolver_give_up(collector->resolver, UINT64_MAX);
	start_naming(collector);
	held_files_close_all(collector->held);
	runtime_stacks_tidy(collector->runtimes);
	g_clear_pointer(&collector->outlet, outlet_free);
}

void collector_free(Collector *collector)
{
	collector_finish(collector);
	writer_free(collector->writer);
	g_string_chunk_free(collector->names);
	g_clear_pointer(&collector->waits, waits_free);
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

Outlet *collector_outlet(Collector *collector)
{
	return collector->outlet;
}

static void add_loss(Collector *collector, const RecordSource *source, uint64_t time,
		     LossReason reason, uint64_t count)
{
	outlet_add_loss(collector->outlet, &(Loss){ .time = (int64_t)time,
						    .counter = source->counter,
						    .reason = reason,
						    .count = count });
}

static void send_sample(void *outlet, const Sample *sample)
{
	outlet_add(outlet, sample);
}

static Task *task_of_sample(Collector *collector, const TallySample *sample, uint64_t fields)
{
	Task *task = fields & PERF_SAMPLE_TID
			     ? tasks_find(collector->tasks, sample->pid, sample->tid)
			     : tasks_find(collector->tasks, UNKNOWN_ID, UNKNOWN_ID);
	if (sample->cgroup && sample->cgroup != task->cgroup_id) {
		const char *path =
			cgroup_names_find(collector->cgroups, sample->cgroup, sample->tid);
		task_set_cgroup(task, sample->cgroup, path);
	}
	return task;
}

static void end_doubt(Collector *collector, uint64_t time)
{
	if (collector->doubted_until && time > collector->doubted_until) {
		collector->doubted_until = 0;
		tasks_forget(collector->tasks);
	}
}

static void take_sample(Collector *collector, const RecordSource *source,
			const struct perf_event_header *record)
{
	const struct perf_event_attr *attr = &source->attr;
	TallySample sample = { .size = sizeof sample };
	if (!tally_sample_decode(attr, record, &sample)) {
		add_loss(collector, source, 0, LOSS_MALFORMED, 1);
		return;
	}
	TraceSources *traces = runtime_stacks_sources(collector->runtimes);
	if (source->role == SOURCE_USER_STACKS) {
		if (!trace_sources_note(traces, &sample))
			bpf_stacks_note(collector->bpf_stacks, &sample);
		return;
	}
	g_autoptr(GBytes) trace = trace_sources_take(traces, &sample);
	end_doubt(collector, sample.time);
	uint64_t fixed_period = attr->freq ? 1 : attr->sample_period;
	RawSample raw = {
		.sample = { .time = sample.time,
			    .cpu = attr->sample_type & PERF_SAMPLE_CPU ? sample.cpu : UNKNOWN_ID,
			    .counter = source->counter,
			    .count = 1,
			    .weight = attr->sample_type & PERF_SAMPLE_PERIOD ? sample.period
									     : fixed_period },
		.task = task_of_sample(collector, &sample, attr->sample_type),
		.sink = { send_sample, collector->outlet },
		.user = &collector->stack,
		.trace = trace,
	};
	sample_stacks_find(&sample, attr, collector->machine.architecture, collector->bpf_stacks,
			   &raw);
	if (collector->doubted_until && (raw.user->depth || raw.progress != USER_WHOLE)) {
		raw.user->depth = 0;
		raw.progress = USER_TRUNCATED;
		raw.sample.cut = CUT_MAPPINGS_LOST;
	}
	if (source->role == SOURCE_WAIT_STACKS) {
		waits_take_stack(collector->waits, &raw);
	} else {
		collector->totals[source->counter].samples++;
		collector->totals[source->counter].weight += raw.sample.weight;
		resolver_add(collector->resolver, &raw);
	}
}

static void take_lost(Collector *collector, const RecordSource *source, const SideRecord *record)
{
	if (source->role == SOURCE_WAIT_STACKS || source->role == SOURCE_USER_STACKS)
		return;
	add_loss(collector, source, record->stamp.time,
		 source->role == SOURCE_SAMPLES ? LOSS_RING : LOSS_SIDE_BAND, record->lost);
}

static void take_kernel_symbol(Collector *collector, const KernelSymbolRecord *symbol)
{
	if (!collector->kernel)
		return;
	if (symbol->removed)
		kernel_map_remove_symbol(collector->kernel, symbol->address);
	else
		kernel_map_add_symbol(collector->kernel, symbol->address, symbol->size,
				      symbol->name);
}

/* The idle tasks have pid 0, and so has every task outside our pid namespace. */
static bool is_one_process(uint32_t pid)
{
	return pid != 0 && pid != UNKNOWN_ID;
}

static void take_side_record(Collector *collector, const RecordSource *source,
			     const struct perf_event_header *header, const SideRecord *record)
{
	uint64_t time = record->stamp.time;
	end_doubt(collector, time);
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (record->map.executable && is_one_process(record->map.pid))
			tasks_map(collector->tasks, &record->map, time);
		break;
	case PERF_RECORD_COMM:
		if (is_one_process(record->comm.pid))
			tasks_comm(collector->tasks, &record->comm, time);
		break;
	case PERF_RECORD_FORK:
		if (!is_one_process(record->task.pid))
			break;
		tasks_fork(collector->tasks, &record->task);
		if (collector->waits)
			waits_fork(collector->waits, &record->task);
		break;
	case PERF_RECORD_EXIT:
		if (!is_one_process(record->task.pid))
			break;
		if (collector->waits)
			waits_exit(collector->waits, &record->task);
		tasks_exit(collector->tasks, &record->task);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (source->role == SOURCE_SWITCHES)
			waits_switch(collector->waits, &record->stamp, header->misc);
		break;
	case PERF_RECORD_KSYMBOL:
		take_kernel_symbol(collector, &record->symbol);
		break;
	case PERF_RECORD_CGROUP:
		cgroup_names_add(collector->cgroups, record->cgroup.id, record->cgroup.path);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		take_lost(collector, source, record);
		break;
	case PERF_RECORD_THROTTLE:
		add_loss(collector, source, time, LOSS_THROTTLE, 1);
		break;
	default:
		break;
	}
}

/* The caches make way for what cannot be evicted, but keep enough to work with. */
static void trim_caches(Collector *collector)
{
	tasks_trim(collector->tasks);
	size_t others = tasks_memory(collector->tasks) + resolver_memory(collector->resolver);
	collector->budget.limit =
		collector->memory_limit - MIN(others, collector->memory_limit / 3 * 2);
	budget_trim(&collector->budget);
}

void collector_feed(Collector *collector, const RecordSource *source,
		    const struct perf_event_header *record)
{
	SideRecord decoded;
	if (record->type == PERF_RECORD_SAMPLE)
		take_sample(collector, source, record);
	else if (side_record_decode(&source->attr, record, &decoded))
		take_side_record(collector, source, record, &decoded);
	else
		add_loss(collector, source, 0, LOSS_SIDE_BAND, 1);
	if (collector->machine.replay && ++collector->records % RECORDS_PER_REPLAY_TIDY == 0) {
		generated_codes_close(&collector->generated, UINT64_MAX);
		trim_caches(collector);
	}
}

void collector_attach(Collector *collector, uint32_t pid)
{
	tasks_find(collector->tasks, pid, pid);
	if (collector->waits)
		waits_attach(collector->waits, pid);
}

void collector_doubt_mappings(Collector *collector, uint64_t time)
{
	collector->doubted_until = time;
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
	if (collector->waits)
		waits_advance(collector->waits);
	trim_caches(collector);
	uint64_t resolved = MIN(time, resolver_waiting_since(collector->resolver));
	return held_files_advance(collector->held, resolved) ||
	       tasks_have_readings(collector->tasks);
}

bool collector_is_waiting(const Collector *collector, uint64_t time)
{
	return resolver_waiting_since(collector->resolver) < time;
}

void collector_tidy(Collector *collector, uint64_t now)
{
	resolver_give_up(collector->resolver, now - MIN(now, LOADING_DEADLINE));
	tasks_expire(collector->tasks, now, ++collector->tidies % TIDIES_PER_CHECK == 0);
	held_files_check(collector->held, now);
	generated_codes_close(&collector->generated, resolver_waiting_since(collector->resolver));
	kernel_map_expire(collector->kernel);
	runtime_stacks_tidy(collector->runtimes);
	if (collector->waits)
		waits_probe(collector->waits, now);
}

void collector_close_waits(Collector *collector, uint64_t time)
{
	if (collector->waits)
		waits_close(collector->waits, time);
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
