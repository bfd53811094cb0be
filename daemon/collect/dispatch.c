/* Hands each record that a collector is fed to the part that it concerns. */
#include "daemon/collect/collector_parts.h"
#include "daemon/collect/stacks/sample_stacks.h"

enum {
	RECORDS_PER_REPLAY_TIDY = 1 << 12
};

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

/* False if the sample turns out to stand for nothing. */
static bool weigh(Collector *collector, const RecordSource *source, const TallySample *sample,
		  RawSample *raw)
{
	if (source->meaning == SAMPLES_OF_ALLOCATIONS)
		return allocations_take_stack(collector->allocations, sample, raw);
	return source->meaning != SAMPLES_OF_GROWTH ||
	       growth_take_fault(collector->growth, sample, raw);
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
	if (source->role == SOURCE_FREES) {
		allocations_take_mark(collector->allocations, &sample);
		return;
	}
	TraceSources *traces = runtime_stacks_sources(collector->runtimes);
	StackReport report;
	bool is_report = source->role == SOURCE_WAIT_REPORTS &&
			 wait_report_decode(sample.raw, sample.raw_size, &report);
	if (is_report && !wait_report_has_user_stack(&report)) {
		tracked_waits_take(collector->tracked_waits, &report, sample.cpu, NULL);
		return;
	}
	if (source->role == SOURCE_USER_STACKS ||
	    (source->role == SOURCE_WAIT_REPORTS && !is_report)) {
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
	if (is_report) {
		tracked_waits_take(collector->tracked_waits, &report, sample.cpu, &raw);
	} else if (source->role == SOURCE_WAIT_STACKS) {
		switch_waits_take_stack(collector->switch_waits, &raw);
	} else if (weigh(collector, source, &sample, &raw)) {
		collector->totals[source->counter].samples++;
		collector->totals[source->counter].weight += raw.sample.weight;
		resolver_add(collector->resolver, &raw);
	}
}

static void take_lost(Collector *collector, const RecordSource *source, const SideRecord *record)
{
	if (source->role == SOURCE_WAIT_STACKS || source->role == SOURCE_USER_STACKS ||
	    source->role == SOURCE_FREES || source->role == SOURCE_DATA_MAPS ||
	    source->role == SOURCE_WAIT_REPORTS)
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

static void take_comm(Collector *collector, const CommRecord *comm, uint64_t time)
{
	tasks_comm(collector->tasks, comm, time);
	if (comm->exec && collector->allocations)
		allocations_exec(collector->allocations, comm);
	if (comm->exec && collector->growth)
		growth_exec(collector->growth, comm->pid);
}

static void take_side_record(Collector *collector, const RecordSource *source,
			     const struct perf_event_header *header, const SideRecord *record)
{
	uint64_t time = record->stamp.time;
	/* A counter that asks for mappings gets these too, as the side band has. */
	if (source->role == SOURCE_DATA_MAPS &&
	    (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT))
		return;
	end_doubt(collector, time);
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (record->map.executable && is_one_process(record->map.pid))
			tasks_map(collector->tasks, &record->map, time);
		if (collector->growth)
			growth_map(collector->growth, &record->map);
		break;
	case PERF_RECORD_COMM:
		if (is_one_process(record->comm.pid))
			take_comm(collector, &record->comm, time);
		break;
	case PERF_RECORD_FORK:
		if (!is_one_process(record->task.pid))
			break;
		tasks_fork(collector->tasks, &record->task);
		if (collector->growth)
			growth_fork(collector->growth, &record->task);
		if (collector->switch_waits)
			switch_waits_fork(collector->switch_waits, &record->task);
		break;
	case PERF_RECORD_EXIT:
		if (!is_one_process(record->task.pid))
			break;
		if (collector->switch_waits)
			switch_waits_exit(collector->switch_waits, &record->task);
		tasks_exit(collector->tasks, &record->task);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (source->role == SOURCE_SWITCHES)
			switch_waits_take_switch(collector->switch_waits, &record->stamp,
						 header->misc);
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

void collector_feed(Collector *collector, const RecordSource *source,
		    const struct perf_event_header *record)
{
	SideRecord decoded;
	if (source->role == SOURCE_IGNORED)
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		take_sample(collector, source, record);
	else if (side_record_decode(&source->attr, record, &decoded))
		take_side_record(collector, source, record, &decoded);
	else
		add_loss(collector, source, 0, LOSS_SIDE_BAND, 1);
	if (collector->machine.replay && ++collector->records % RECORDS_PER_REPLAY_TIDY == 0) {
		generated_codes_close(&collector->generated, UINT64_MAX);
		collector_trim(collector);
	}
}
