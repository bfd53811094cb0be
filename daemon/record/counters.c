#include "daemon/record/counters.h"

struct Counters {
	const Plan *plan;
	GArray *open; /* of OpenCounter; leaders and owners of rings come first */
};

static OpenCounter *open_at(const Counters *counters, size_t index)
{
	return &g_array_index(counters->open, OpenCounter, index);
}

const OpenCounter *counters_get(const Counters *counters, size_t index)
{
	return index < counters->open->len ? open_at(counters, index) : NULL;
}

/*
 * A filter is needed to keep other processes out, or to count the ticks of a timer whose BPF
 * program the kernel skips. NULL otherwise.
 */
static SampleFilter *load_filter(const Plan *plan, const Scope *scope,
				 const PlannedCounter *planned)
{
	const struct perf_event_attr *attr = &planned->source.attr;
	uint64_t period = attr->exclude_user || attr->exclude_kernel ? 0 : planned->timer_period;
	if (planned->source.role != SOURCE_SAMPLES || planned->follows_threads ||
	    !(plan->picks_tree || (plan->unwinder && period)))
		return NULL;
	return sample_filter_load(&(FilterOptions){
		.roots = scope->pids,
		.next_program = plan->unwinder ? kernel_unwinder_program_fd(plan->unwinder) : -1,
		.timer_period = period });
}

static bool open_counter(Counters *counters, const Scope *scope, OpenCounter counter,
			 TallyCounterSet *leader, TallyError *error)
{
	const PlannedCounter *planned = counter.planned;
	TallyCounterSetOptions options = scope_part(scope, counter.part);
	options.event = planned->event;
	options.leader = leader;
	if (!planned->follows_threads)
		options.thread_count = 0;
	/* What runs on the chosen CPUs may have been mapped or named on any. */
	if (planned->ring == RING_SIDE_BAND)
		options.cpus = NULL;

	counter.filter = load_filter(counters->plan, scope, planned);
	counter.set = tally_counter_set_open(&planned->source.attr, &options, error);
	g_array_append_val(counters->open, counter);
	return counter.set &&
	       (!counter.filter ||
		tally_counter_set_attach_bpf(counter.set, sample_filter_program_fd(counter.filter),
					     error));
}

static bool open_part(Counters *counters, const Scope *scope, size_t part,
		      const PlannedCounter **failed, TallyError *error)
{
	const Plan *plan = counters->plan;
	size_t first = counters->open->len;
	for (guint i = 0; i < plan->counters->len; i++) {
		const PlannedCounter *planned = plan_counter(plan, i);
		if (planned->output_map >= 0)
			break;
		TallyCounterSet *leader = planned->leader == i
						  ? NULL
						  : open_at(counters, first + planned->leader)->set;
		if (!open_counter(counters, scope,
				  (OpenCounter){ .planned = planned, .part = part }, leader,
				  error)) {
			*failed = planned;
			return false;
		}
	}
	return true;
}

static bool attach_unwinder(Counters *counters, TallyError *error)
{
	int program = kernel_unwinder_program_fd(counters->plan->unwinder);
	for (guint i = 0; i < counters->open->len; i++) {
		const OpenCounter *open = open_at(counters, i);
		if (open->planned->source.role == SOURCE_SAMPLES && !open->filter &&
		    !tally_counter_set_attach_bpf(open->set, program, error))
			return false;
	}
	return true;
}

static bool open_output(Counters *counters, const PlannedCounter *planned, const TallyCpus *cpus,
			TallyError *error)
{
	if (planned->source.role == SOURCE_USER_STACKS && !attach_unwinder(counters, error))
		return false;
	OpenCounter output = { .planned = planned, .part = OUTPUT_PART };
	TallyCounterSetOptions options = { sizeof options, .cpus = cpus, .event = planned->event };
	output.set = tally_counter_set_open(&planned->source.attr, &options, error);
	if (!output.set)
		return false;
	g_array_append_val(counters->open, output);
	return tally_counter_set_store(output.set, planned->output_map, error);
}

static bool covers(const TallyCpus *wide, const TallyCpus *narrow)
{
	for (size_t i = 0; i < G_N_ELEMENTS(wide->bits); i++)
		if (narrow->bits[i] & ~wide->bits[i])
			return false;
	return true;
}

/* The events of one kind of core cannot share the rings of another's. */
static bool give_rings(Counters *counters, size_t index, TallyError *error)
{
	const OpenCounter *counter = open_at(counters, index);
	RingKind kind = counter->planned->ring;
	for (size_t i = 0; i < index; i++) {
		TallyCounterSet *owner = open_at(counters, i)->set;
		const TallyCpus *cpus = tally_counter_set_cpus(owner);
		if (open_at(counters, i)->planned->ring == kind &&
		    tally_counter_set_ring(owner, tally_cpus_next(cpus, -1)) &&
		    covers(cpus, tally_counter_set_cpus(counter->set)))
			return tally_counter_set_share_rings(counter->set, owner, error);
	}
	return tally_counter_set_open_rings(counter->set, counters->plan->ring_bytes[kind], error);
}

Counters *counters_open(const Plan *plan, const Scope *scope, const PlannedCounter **failed,
			TallyError *error)
{
	Counters *counters = g_new(Counters, 1);
	*counters = (Counters){ plan, g_array_new(FALSE, FALSE, sizeof(OpenCounter)) };
	*failed = NULL;
	bool opened = true;
	for (size_t part = 0; opened && part < scope_part_count(scope); part++)
		opened = open_part(counters, scope, part, failed, error);
	for (guint i = 0; opened && i < plan->counters->len; i++) {
		const PlannedCounter *planned = plan_counter(plan, i);
		opened = planned->output_map < 0 ||
			 open_output(counters, planned, scope_part(scope, 0).cpus, error);
		*failed = opened ? NULL : planned;
	}
	for (guint i = 0; opened && i < counters->open->len; i++)
		opened = give_rings(counters, i, error);
	if (!opened) {
		counters_close(counters);
		return NULL;
	}
	return counters;
}

void counters_close(Counters *counters)
{
	for (guint i = counters->open->len; i-- > 0;) {
		tally_counter_set_close(open_at(counters, i)->set);
		g_clear_pointer(&open_at(counters, i)->filter, sample_filter_free);
	}
	g_array_unref(counters->open);
	g_free(counters);
}

bool counters_enable(Counters *counters, TallyError *error)
{
	for (guint i = 0; i < counters->open->len; i++)
		if (!open_at(counters, i)->planned->source.attr.enable_on_exec &&
		    !tally_counter_set_enable(open_at(counters, i)->set, error))
			return false;
	return true;
}

void counters_disable(Counters *counters)
{
	for (guint i = counters->open->len; i-- > 0;)
		if (open_at(counters, i)->part != OUTPUT_PART)
			tally_counter_set_disable(open_at(counters, i)->set, NULL);
}

bool counters_reopen(Counters *counters, size_t part, const TallyCpus *cpus, TallyError *error)
{
	for (guint i = 0; i < counters->open->len; i++)
		if (open_at(counters, i)->part == part &&
		    !tally_counter_set_follow(open_at(counters, i)->set, cpus, error))
			return false;
	return true;
}
