#include "daemon/record/plan.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/merge.h"
#include "daemon/record/host.h"
#include "daemon/record/memory_counters.h"
#include "daemon/record/ring_sizes.h"
#include "daemon/unwind/walk.h"

enum {
	OWN_DUMMY,
	OWN_TIMER,
	OWN_SWITCHES,
	OWN_OUTPUT,
	OWN_FAULTS,
	OWN_WATCH,
};
#define OWN_EVENTS                                                                   \
	"dummy,cpu-clock,context-switches,bpf-output,minor-faults,mem:" G_STRINGIFY( \
		MARK_PAGE) "/8:w"

enum {
	USUAL_MHZ = 2000
};

typedef struct {
	Plan *plan;
	const Settings *settings;
	const Scope *scope;
	const PlanLimits *limits;
} Planner;

bool plan_event_is_cycles(const TallyEvent *event)
{
	const TallyEventInfo *info = tally_event_info(event);
	return info->type == PERF_TYPE_HARDWARE &&
	       (info->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES;
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static PlannedCounter *add_counter(const Planner *planner, const TallyEvent *event, uint64_t flags,
				   RingKind ring, SourceRole role)
{
	GArray *counters = planner->plan->counters;
	PlannedCounter counter = { .source.role = role,
				   .ring = ring,
				   .event = event,
				   .leader = counters->len,
				   .output_map = -1 };
	flags |= TALLY_DISABLED | TALLY_SAMPLE_ID_ALL | TALLY_WATERMARK;
	counter.follows_threads = scope_is_of_threads(planner->scope);
	if (counter.follows_threads)
		flags |= TALLY_INHERIT;
	if (planner->scope->kind == SCOPE_COMMAND)
		flags |= TALLY_ENABLE_ON_EXEC;
	if (planner->limits->user_only && !tally_event_info(event)->levels_given)
		flags |= TALLY_EXCLUDE_KERNEL | TALLY_EXCLUDE_HV;

	struct perf_event_attr *attr = &counter.source.attr;
	tally_event_attr(event, flags, attr, sizeof *attr);
	attr->sample_type = MERGED_SAMPLE_FIELDS;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	g_array_append_val(counters, counter);
	return &g_array_index(counters, PlannedCounter, counters->len - 1);
}

static void put_on_whole_cpus(PlannedCounter *counter)
{
	counter->follows_threads = false;
	counter->source.attr.inherit = counter->source.attr.enable_on_exec = false;
}

static const TallyEvent *own_event(const Planner *planner, size_t index)
{
	return tally_event_list_get(planner->plan->own_events, index);
}

static void add_side_band(const Planner *planner)
{
	uint64_t flags = TALLY_MMAP | TALLY_MMAP2 | TALLY_COMM | TALLY_COMM_EXEC | TALLY_TASK |
			 TALLY_KSYMBOL | TALLY_EXCLUDE_KERNEL;
	if (!planner->limits->no_cgroup_ids)
		flags |= TALLY_CGROUP;
	add_counter(planner, own_event(planner, OWN_DUMMY), flags, RING_SIDE_BAND,
		    SOURCE_SIDE_BAND);
}

static bool copies_stacks(const Planner *planner)
{
	return planner->limits->stacks == STACKS_DWARF && !planner->limits->unwinder;
}

static void ask_for_stacks(const Planner *planner, struct perf_event_attr *attr)
{
	StackMethod method = planner->limits->stacks;
	if (!planner->limits->no_cgroup_ids)
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	if (method != STACKS_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_user = planner->limits->unwinder != NULL;
	if (copies_stacks(planner)) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = walk_register_mask(HOST_MACHINE);
	}
}

static void set_rate(const Settings *settings, const TallyEventInfo *info,
		     struct perf_event_attr *attr)
{
	/* One who names a tracepoint, a breakpoint or a probe wants to see each hit. */
	bool each_hit = info->type == PERF_TYPE_TRACEPOINT || info->type == PERF_TYPE_BREAKPOINT ||
			g_str_has_suffix(info->pmu, "probe");
	uint64_t period = info->period ?: info->frequency ? 0 : settings->period;
	if (!period && each_hit && !info->frequency && !settings->frequency &&
	    settings->user == FOR_RECORD)
		period = 1;
	attr->freq = !period;
	attr->sample_period = period ?: info->frequency ?: settings_frequency(settings);
	/* With a fixed period, this field would make the kernel sample every software event. */
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static CounterFlags levels_of(const struct perf_event_attr *attr)
{
	return (attr->exclude_user ? 0 : COUNTS_USER) | (attr->exclude_kernel ? 0 : COUNTS_KERNEL) |
	       (attr->exclude_hv ? 0 : COUNTS_HYPERVISOR);
}

static void stand_in_for_cycles(struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	/* The kernel fires its timer at most every 10 us. */
	if (!attr->freq)
		attr->sample_period = MAX(
			(double)attr->sample_period * 1000 / (host_cpu_mhz() ?: USUAL_MHZ), 1e4);
}

static void add_sampled(const Planner *planner, const TallyEvent *event, size_t leader,
			bool is_alone)
{
	const TallyEventInfo *info = tally_event_info(event);
	PlannedCounter *counter = add_counter(planner, event, 0, RING_SAMPLES, SOURCE_SAMPLES);
	struct perf_event_attr *attr = &counter->source.attr;
	counter->leader = leader;
	counter->source.counter = planner->plan->infos->len;
	set_rate(planner->settings, info, attr);
	ask_for_stacks(planner, attr);

	bool by_timer = planner->limits->no_cycles && plan_event_is_cycles(event);
	if (by_timer) {
		stand_in_for_cycles(attr);
		counter->event = own_event(planner, OWN_TIMER);
		info = tally_event_info(counter->event);
	}
	if (is_clock(attr)) {
		/* Else the kernel would throttle it on a CPU whose tick has stopped. */
		attr->exclude_idle = 1;
		attr->sample_type |= PERF_SAMPLE_PERIOD;
		counter->timer_period =
			attr->freq ? SECOND / attr->sample_freq : attr->sample_period;
	}
	counter->suits_whole_cpus =
		is_alone && (is_clock(attr) ||
			     (plan_event_is_cycles(event) && attr->freq && !attr->precise_ip));
	CounterInfo stored = { .name = info->label,
			       .unit = info->scale == 1 ? info->unit : "",
			       .pmu = info->pmu,
			       .type = info->type,
			       .config = info->config,
			       .period = attr->freq ? 0 : attr->sample_period,
			       .frequency = attr->freq ? attr->sample_freq : 0,
			       .unit_mask = info->unit_mask,
			       .flags = levels_of(attr) | (by_timer ? COUNTS_BY_TIMER : 0) };
	g_array_append_val(planner->plan->infos, stored);
}

/* The kind of core whose cycles one of these events counts, or NULL if none does. */
static const char *cycles_pmu(const TallyEventList *events, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		if (plan_event_is_cycles(tally_event_list_get(events, i)))
			return tally_event_info(tally_event_list_get(events, i))->pmu;
	return NULL;
}

static void add_groups(const Planner *planner, const TallyEventList *events)
{
	size_t count = tally_event_list_count(events);
	const char *first_pmu = cycles_pmu(events, 0, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && tally_event_list_leader(events, end) == first)
			end++;
		/* The list has cycles once for each kind of core, but one timer serves all. */
		const char *pmu = cycles_pmu(events, first, end);
		if (planner->limits->no_cycles && pmu && strcmp(pmu, first_pmu) != 0)
			continue;
		size_t leader = planner->plan->counters->len;
		for (size_t i = first; i < end; i++)
			add_sampled(planner, tally_event_list_get(events, i), leader,
				    end - first == 1);
	}
}

/*
 * A thread's own counter starts with a whole period, so one that ends sooner is never sampled, nor
 * is any as it exits. A counter on each CPU has neither fault, and the side band of the whole
 * machine tells whose its samples are.
 */
static void pick_tree_from_whole_cpus(Plan *plan)
{
	for (guint i = 0; i < plan->counters->len; i++) {
		PlannedCounter *counter = &g_array_index(plan->counters, PlannedCounter, i);
		if (counter->suits_whole_cpus) {
			put_on_whole_cpus(counter);
			plan->picks_tree = true;
		}
	}
	if (plan->picks_tree)
		put_on_whole_cpus(&g_array_index(plan->counters, PlannedCounter, 0));
}

static PlannedCounter *add_watch(const Planner *planner, WatchedWord word, RingKind ring,
				 SourceRole role)
{
	PlannedCounter *counter = add_counter(planner, own_event(planner, OWN_WATCH),
					      TALLY_EXCLUDE_KERNEL | TALLY_EXCLUDE_HV, ring, role);
	counter->source.counter = planner->plan->infos->len;
	memory_watch_word(&counter->source.attr, word);
	return counter;
}

static void add_allocations(const Planner *planner)
{
	RecordSource *source =
		&add_watch(planner, WATCH_WITH_STACK, RING_SAMPLES, SOURCE_SAMPLES)->source;
	source->meaning = SAMPLES_OF_ALLOCATIONS;
	ask_for_stacks(planner, &source->attr);
	add_watch(planner, WATCH_PLAIN, RING_FREES, SOURCE_FREES);
	memory_add_alloc_infos(planner->plan->infos);
}

static void add_growth(const Planner *planner)
{
	const Settings *settings = planner->settings;
	GArray *infos = planner->plan->infos;
	add_counter(planner, own_event(planner, OWN_DUMMY), TALLY_EXCLUDE_KERNEL, RING_DATA_MAPS,
		    SOURCE_DATA_MAPS)
		->source.attr.mmap_data = true;
	/* Only the order within a ring ties a sample to the stack that BPF wrote for it. */
	RingKind ring = infos->len && copies_stacks(planner) ? RING_GROWTH : RING_SAMPLES;
	RecordSource *source =
		&add_counter(planner, own_event(planner, OWN_FAULTS), 0, ring, SOURCE_SAMPLES)
			 ->source;
	source->counter = infos->len;
	source->meaning = SAMPLES_OF_GROWTH;
	ask_for_stacks(planner, &source->attr);
	memory_sample_faults(&source->attr, settings, !planner->limits->no_page_sizes);
	memory_add_growth_infos(infos, &source->attr,
				levels_of(&source->attr) |
					(settings->user == FOR_DAEMON ? COUNTS_ON_REQUEST : 0));
}

/* Adds a counter that only carries what BPF programs write. It is always on, on every CPU. */
static PlannedCounter *add_output(const Planner *planner, RingKind ring, SourceRole role, int map)
{
	PlannedCounter *output =
		add_counter(planner, own_event(planner, OWN_OUTPUT), 0, ring, role);
	struct perf_event_attr *attr = &output->source.attr;
	put_on_whole_cpus(output);
	output->output_map = map;
	attr->disabled = false;
	attr->sample_type |= PERF_SAMPLE_RAW;
	attr->sample_period = 1;
	return output;
}

static void add_switches(const Planner *planner, uint32_t index)
{
	add_counter(planner, own_event(planner, OWN_DUMMY),
		    TALLY_CONTEXT_SWITCH | TALLY_EXCLUDE_KERNEL, RING_SWITCHES, SOURCE_SWITCHES)
		->source.counter = index;
	if (planner->limits->user_only)
		return;
	PlannedCounter *stacks = add_counter(planner, own_event(planner, OWN_SWITCHES), 0,
					     RING_WAIT_STACKS, SOURCE_WAIT_STACKS);
	stacks->source.counter = index;
	stacks->source.attr.sample_period = 1;
	ask_for_stacks(planner, &stacks->source.attr);
	stacks->source.attr.sample_type |= PERF_SAMPLE_CALLCHAIN; /* it tells the reason */
}

static void add_off_cpu(const Planner *planner)
{
	const PlanLimits *limits = planner->limits;
	if (limits->tracker) {
		add_output(planner, RING_WAIT_REPORTS, SOURCE_WAIT_REPORTS,
			   wait_tracker_reports_fd(limits->tracker));
		add_output(planner, RING_INTERRUPTS, SOURCE_IGNORED,
			   wait_tracker_interrupts_fd(limits->tracker));
	} else {
		add_switches(planner, planner->plan->infos->len);
	}
	CounterInfo stored = { .name = "off-cpu",
			       .unit = "ns",
			       .pmu = "software",
			       .type = PERF_TYPE_SOFTWARE,
			       .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
			       .period = 1,
			       .flags = COUNTS_USER | (limits->user_only ? 0 : COUNTS_KERNEL) |
					(planner->settings->off_cpu ? 0 : COUNTS_ON_REQUEST) };
	g_array_append_val(planner->plan->infos, stored);
}

static void add_deaths(const Planner *planner)
{
	GArray *infos = planner->plan->infos;
	add_output(planner, RING_DEATHS, SOURCE_DEATHS,
		   signal_watch_output_fd(planner->limits->signals))
		->source.counter = infos->len;
	CounterInfo stored = { .name = CRASH_EVENT,
			       .unit = "",
			       .pmu = "software",
			       .type = PERF_TYPE_SOFTWARE,
			       .config = PERF_COUNT_SW_BPF_OUTPUT,
			       .period = 1,
			       .flags = COUNTS_USER | COUNTS_KERNEL | COUNTS_ON_REQUEST };
	g_array_append_val(infos, stored);
}

Plan *plan_new(const Settings *settings, const Scope *scope, const TallyEventList *events,
	       const PlanLimits *limits)
{
	Plan *plan = g_new0(Plan, 1);
	plan->counters = g_array_new(FALSE, FALSE, sizeof(PlannedCounter));
	plan->infos = g_array_new(FALSE, FALSE, sizeof(CounterInfo));
	plan->own_events = event_text_parse((const char *[]){ OWN_EVENTS, NULL }, NULL);

	Planner planner = { plan, settings, scope, limits };
	add_side_band(&planner);
	if (settings_sample_events(settings))
		add_groups(&planner, events);
	if (settings->alloc)
		add_allocations(&planner);
	if (settings->growth && !settings->no_growth)
		add_growth(&planner);
	plan->is_daemon = settings->user == FOR_DAEMON;
	plan->per_thread_asked = settings->per_thread;
	if (scope_is_of_threads(scope) && !limits->per_thread)
		pick_tree_from_whole_cpus(plan);
	if (settings->off_cpu || limits->tracker)
		add_off_cpu(&planner);
	if (limits->signals)
		add_deaths(&planner);
	if ((plan->unwinder = limits->unwinder))
		add_output(&planner, RING_SAMPLES, SOURCE_USER_STACKS,
			   kernel_unwinder_output_fd(plan->unwinder));
	ring_sizes_choose(plan, copies_stacks(&planner) ? settings->stack_size : 0,
			  limits->ring_bytes);
	return plan;
}

void plan_free(Plan *plan)
{
	g_array_unref(plan->counters);
	g_array_unref(plan->infos);
	tally_event_list_free(plan->own_events);
	g_free(plan);
}
