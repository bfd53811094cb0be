/* Hands each record that a collector is fed to the part that it concerns. */
#include "daemon/collect/collector_parts.h"
#include "daemon/collect/stacks/sample_stacks.h"

enum {
	RECORDS_PER_REPLAY_TIDY = 1 << 12
};

static void add_loss(Collector *collector, const RecordSource *source, uint64_t time,
		     LossReason reason, uint64_t count)
{
	writer_queue_add_loss(collector->writer_queue, &(Loss){ .time = (int64_t)time,
								.counter = source->counter,
								.reason = reason,
								.count = count });
}

static void send_sample(void *writer_queue, const Sample *sample)
{
	writer_queue_add(writer_queue, sample);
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

/* For a sample that has a stack, or that follows the unwinder's record of one. */
static RawSample find_stack(Collector *collector, const RecordSource *source,
			    const TallySample *sample, GBytes *trace)
{
	const struct perf_event_attr *attr = &source->attr;
	end_doubt(collector, sample->time);
	uint64_t fixed_period = attr->freq ? 1 : attr->sample_period;
	RawSample raw = {
		.sample = { .time = sample->time,
			    .cpu = attr->sample_type & PERF_SAMPLE_CPU ? sample->cpu : UNKNOWN_ID,
			    .counter = source->counter,
			    .count = 1,
			    .weight = attr->sample_type & PERF_SAMPLE_PERIOD ? sample->period
									     : fixed_period },
		.task = task_of_sample(collector, sample, attr->sample_type),
		.sink = { send_sample, collector->writer_queue },
		.user = &collector->stack,
		.trace = trace,
	};
	sample_stacks_find(sample, attr, collector->machine.architecture, collector->bpf_stacks,
			   &raw);
	if (collector->doubted_until && (raw.user->depth || raw.progress != USER_WHOLE)) {
		raw.user->depth = 0;
		raw.progress = USER_TRUNCATED;
		raw.sample.cut = CUT_MAPPINGS_LOST;
	}
	return raw;
}

static GBytes *take_trace(Collector *collector, const TallySample *sample)
{
	return trace_sources_take(runtime_stacks_sources(collector->runtimes), sample);
}

static void take_unwinder_record(Collector *collector, const TallySample *sample)
{
	if (!trace_sources_note(runtime_stacks_sources(collector->runtimes), sample))
		bpf_stacks_note(collector->bpf_stacks, sample);
}

static void take_wait_report(Collector *collector, const RecordSource *source,
			     const TallySample *sample)
{
	StackReport report;
	if (!wait_report_decode(sample->raw, sample->raw_size, &report)) {
		take_unwinder_record(collector, sample);
	} else if (!wait_report_has_user_stack(&report)) {
		tracked_waits_take(collector->tracked_waits, &report, sample->cpu, NULL);
	} else {
		g_autoptr(GBytes) trace = take_trace(collector, sample);
		RawSample raw = find_stack(collector, source, sample, trace);
		tracked_waits_take(collector->tracked_waits, &report, sample->cpu, &raw);
	}
}

static void take_death(Collector *collector, const RecordSource *source, const TallySample *sample)
{
	DeathReport report;
	if (!death_report_decode(sample->raw, sample->raw_size, &report)) {
		take_unwinder_record(collector, sample);
		return;
	}
	g_autoptr(GBytes) trace = report.has_stack ? take_trace(collector, sample) : NULL;
	if (!deaths_want(&collector->deaths, &report))
		return;
	RawSample raw;
	if (report.has_stack)
		raw = find_stack(collector, source, sample, trace);
	deaths_take(&collector->deaths, &report, sample->time, report.has_stack ? &raw : NULL);
}

static void take_counted(Collector *collector, const RecordSource *source,
			 const TallySample *sample)
{
	g_autoptr(GBytes) trace = take_trace(collector, sample);
	RawSample raw = find_stack(collector, source, sample, trace);
	if (collector->vitals)
		vital_signs_note_sample(collector->vitals, sample->cgroup);
	if (source->role == SOURCE_WAIT_STACKS) {
		switch_waits_take_stack(collector->switch_waits, &raw);
	} else if (weigh(collector, source, sample, &raw)) {
		collector->totals[source->counter].samples++;
		collector->totals[source->counter].weight += raw.sample.weight;
		resolver_add(collector->resolver, &raw);
	}
}

static void take_sample(Collector *collector, const RecordSource *source,
			const struct perf_event_header *record)
{
	TallySample sample = { .size = sizeof sample };
	if (!tally_sample_decode(&source->attr, record, &sample))
		add_loss(collector, source, 0, LOSS_MALFORMED, 1);
	else if (source->role == SOURCE_FREES)
		allocations_take_mark(collector->allocations, &sample);
	else if (source->role == SOURCE_USER_STACKS)
		take_unwinder_record(collector, &sample);
	else if (source->role == SOURCE_WAIT_REPORTS)
		take_wait_report(collector, source, &sample);
	else if (source->role == SOURCE_DEATHS)
		take_death(collector, source, &sample);
	else
		take_counted(collector, source, &sample);
}

static void take_lost(Collector *collector, const RecordSource *source, const SideRecord *record)
{
	if (source->role == SOURCE_WAIT_STACKS || source->role == SOURCE_USER_STACKS ||
	    source->role == SOURCE_FREES || source->role == SOURCE_DATA_MAPS ||
	    source->role == SOURCE_WAIT_REPORTS)
		return;
	add_loss(collector, source, record->stamp.time,
		 source->role == SOURCE_SAMPLES || source->role == SOURCE_DEATHS ? LOSS_RING
										 : LOSS_SIDE_BAND,
		 record->lost);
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
	if (comm->exec && collector->storms)
		fork_storms_note_exec(collector->storms, comm->pid, comm->name);
}

static void take_fork(Collector *collector, const TaskRecord *fork)
{
	tasks_fork(collector->tasks, fork);
	if (collector->growth)
		growth_fork(collector->growth, fork);
	if (collector->switch_waits)
		switch_waits_fork(collector->switch_waits, fork);
	if (collector->storms && fork->pid != fork->parent_pid &&
	    is_one_process(fork->parent_pid) && tasks_know(collector->tasks, fork->parent_pid))
		fork_storms_note_fork(
			collector->storms,
			tasks_find(collector->tasks, fork->parent_pid, fork->parent_tid), fork->pid,
			fork->time);
}

static void take_side_record(Collector *collector, const RecordSource *source,
			     const struct perf_event_header *header, const SideRecord *record)
{
	uint64_t time = record->stamp.time;
	/* A counter that asks for mappings gets forks and exits too, but the side band has them. */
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
		if (is_one_process(record->task.pid))
			take_fork(collector, &record->task);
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
