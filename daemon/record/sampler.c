#include "daemon/record/sampler.h"

#include "daemon/collect/clock.h"
#include "daemon/record/record_times.h"
#include "daemon/unwind/kernel_layout.h"
#include "libevents/access.h"
#include "libevents/internal/hierarchy.h"

#include <errno.h>
#include <linux/capability.h>
#include <unistd.h>

enum {
	ATTACH_ATTEMPTS = 4,
	LEAST_RING_BYTES = 16 << 10,
};
/* On all CPUs together, however much may be locked. */
#define MOST_RING_BYTES (UINT64_C(512) << 20)

static TallyEventList *parse_events(const Settings *settings, GError **error)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	g_ptr_array_extend(texts, settings->events, NULL, NULL);
	if (texts->len == 0)
		g_ptr_array_add(texts, "cpu-clock");
	g_ptr_array_add(texts, NULL);
	return event_text_parse((const char *const *)texts->pdata, error);
}

static PlanLimits first_limits(const Settings *settings)
{
	static const StackMethod methods[] = { [CALL_GRAPH_DWARF] = STACKS_DWARF,
					       [CALL_GRAPH_FP] = STACKS_FP,
					       [CALL_GRAPH_NONE] = STACKS_NONE };
	TallyAccess access = { .size = sizeof access };
	tally_access_read(&access);
	size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t for_cpus = UINT64_C(1) << CAP_PERFMON | UINT64_C(1) << CAP_SYS_ADMIN;
	bool may_watch_cpus = access.paranoid <= 0 || access.capabilities & for_cpus;
	return (PlanLimits){ .stacks = methods[settings->call_graph],
			     .per_thread = settings->per_thread || !may_watch_cpus,
			     .ring_bytes = MIN(access.ring_bytes, MOST_RING_BYTES) / cpus };
}

/* Why the BPF unwinder cannot serve one of the events, or NULL. */
static char *unwinder_obstacle(const TallyEventList *events)
{
	for (size_t i = 0; i < tally_event_list_count(events); i++) {
		const TallyEvent *event = tally_event_list_get(events, i);
		const TallyEventInfo *info = tally_event_info(event);
		struct perf_event_attr attr;
		tally_event_attr(event, 0, &attr, sizeof attr);
		if (info->type == PERF_TYPE_TRACEPOINT || g_str_has_suffix(info->pmu, "probe"))
			return g_strdup_printf("it cannot run on %s, a tracing event", info->label);
		if (attr.precise_ip)
			return g_strdup_printf("it would lose the precision of %s", info->label);
	}
	return NULL;
}

/* Owns `reason` from now on. False if the settings insist on the in-kernel unwinder. */
static bool do_without_unwinder(Sampler *sampler, const Settings *settings, char *reason,
				GError **error)
{
	g_clear_pointer(&sampler->limits.tracker, wait_tracker_free);
	g_clear_pointer(&sampler->limits.signals, signal_watch_free);
	g_clear_pointer(&sampler->limits.unwinder, kernel_unwinder_free);
	sampler->unwinder_reason = reason;
	if (settings->unwinder == PREFER_BPF)
		g_set_error(
			error, EVENTS_ERROR, TALLY_ERROR_UNSUPPORTED,
			"cannot unwind in the kernel: %s\nLeave out --unwinder=bpf to do without.",
			reason);
	return settings->unwinder != PREFER_BPF;
}

/* Why stacks are to be copied, or NULL. To be freed. */
static char *reason_to_copy(const Sampler *sampler, const Settings *settings)
{
	if (settings->unwinder == PREFER_COPY)
		return g_strdup("--unwinder=copy was given");
	if (settings->unwinder == PREFER_QUICK_START)
		return g_strdup("the runs are too short to load BPF programs for each");
	/* Before Linux 6.6, arm64 does not step over a watchpoint that has a BPF program. */
	if (settings->alloc && !HOST_IS_X86)
		return g_strdup("on arm64, --alloc copies stacks");
	return unwinder_obstacle(sampler->events);
}

static bool choose_unwinder(Sampler *sampler, const Settings *settings, GError **error)
{
	PlanLimits *limits = &sampler->limits;
	if (limits->stacks == STACKS_NONE)
		return true;
	char *obstacle = reason_to_copy(sampler, settings);
	if (obstacle)
		return do_without_unwinder(sampler, settings, obstacle, error);
	g_autoptr(GError) cause = NULL;
	KernelUnwinderOptions options = {
		.by_frame_pointers = limits->stacks == STACKS_FP,
		.sample_interval = settings->period || !settings_sample_events(settings)
					   ? 0
					   : SECOND / settings_frequency(settings)
	};
	limits->unwinder = kernel_unwinder_load(&options, &cause);
	return !cause || do_without_unwinder(sampler, settings, g_strdup(cause->message), error);
}

static bool wants_waits(const Settings *settings)
{
	return settings->off_cpu || (settings->user == FOR_DAEMON && !settings->no_waits &&
				     !tally_cpus_count(&settings->cpus));
}

/* Owns `reason`. Records of switches then time the waits, and those need copies of stacks. */
static bool do_without_tracker(Sampler *sampler, const Settings *settings, char *reason,
			       GError **error)
{
	g_clear_pointer(&sampler->limits.tracker, wait_tracker_free);
	sampler->tracker_reason = reason;
	return !settings->off_cpu ||
	       do_without_unwinder(sampler, settings,
				   g_strconcat("it cannot time waits: ", reason, NULL), error);
}

static bool choose_tracker(Sampler *sampler, const Settings *settings, GError **error)
{
	static const TrackedScope scopes[] = { [SCOPE_COMMAND] = TRACK_COMMAND,
					       [SCOPE_PIDS] = TRACK_PROCESSES,
					       [SCOPE_CGROUPS] = TRACK_CGROUPS,
					       [SCOPE_SYSTEM] = TRACK_ALL };
	const Scope *scope = sampler->scope;
	if (!wants_waits(settings) || !sampler->limits.unwinder)
		return true;
	g_autoptr(GError) cause = NULL;
	WaitTracker *tracker = sampler->limits.tracker = wait_tracker_load(
		&(WaitTrackerOptions){ .unwinder = sampler->limits.unwinder,
				       .is_daemon = settings->user == FOR_DAEMON,
				       .scope = scopes[scope->kind],
				       .scope_size = scope->pids->len + scope->cgroups->len,
				       .time_offset = time_offset_read() },
		&cause);
	if (!tracker)
		return do_without_tracker(sampler, settings, g_strdup(cause->message), error);
	for (guint i = 0; i < scope->pids->len; i++)
		wait_tracker_add_to_scope(tracker, g_array_index(scope->pids, uint32_t, i), 0);
	for (guint i = 0; i < scope->cgroups->len; i++)
		wait_tracker_add_to_scope(tracker, cgroup_watch_id(sampler->cgroups, i), 0);
	return true;
}

static void watch_signals(Sampler *sampler, const Settings *settings)
{
	if (settings->user != FOR_DAEMON || !sampler->limits.unwinder)
		return;
	g_autoptr(GError) cause = NULL;
	if (!(sampler->limits.signals = signal_watch_load(sampler->limits.unwinder, &cause)))
		sampler->signals_reason = g_strdup(cause->message);
}

/* Gives up whatever may have caused the failure. False when nothing is left to give up. */
static bool narrow(PlanLimits *limits, const Plan *plan, const PlannedCounter *failed,
		   const TallyError *error)
{
	if (!failed) {
		/* Other profilers of this user count against the limit too. */
		limits->ring_bytes = MIN(limits->ring_bytes / 2, plan->ring_bytes[RING_SAMPLES]);
		return error->kind == TALLY_ERROR_LOCKED_MEMORY &&
		       limits->ring_bytes >= LEAST_RING_BYTES;
	}
	const struct perf_event_attr *attr = &failed->source.attr;
	bool *limit = NULL;
	if (tally_error_is_refusal(error) && plan->picks_tree && !failed->follows_threads)
		limit = &limits->per_thread;
	else if (tally_error_is_refusal(error) && !attr->exclude_kernel)
		limit = &limits->user_only;
	else if (error->kind == TALLY_ERROR_UNSUPPORTED && plan_event_is_cycles(failed->event))
		limit = &limits->no_cycles;
	else if (error->number == EINVAL && attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
		limit = &limits->no_page_sizes;
	else if (error->number == EINVAL && attr->sample_type & PERF_SAMPLE_CGROUP)
		limit = &limits->no_cgroup_ids;
	if (!limit || *limit)
		return false;
	return *limit = true;
}

/* Waits, memory and crashes take counters of a sample file too, beside the events asked for. */
static bool plan_fits_a_file(const Sampler *sampler, GError **error)
{
	size_t counters = sampler->plan->infos->len;
	if (counters <= HEADER_MAX_COUNTERS)
		return true;
	g_set_error(error, EVENTS_ERROR, TALLY_ERROR_INVALID,
		    "at most %zu events can be sampled at once with these options",
		    tally_event_list_count(sampler->events) - (counters - HEADER_MAX_COUNTERS));
	return false;
}

static bool refuse_counter(const PlannedCounter *failed, const TallyError *cause, GError **error)
{
	if (!failed || failed->source.role != SOURCE_SIDE_BAND)
		return events_error_set(error, cause);
	g_set_error(error, EVENTS_ERROR, cause->kind, "cannot sample: %s",
		    events_error_reason(cause));
	return false;
}

static bool open_counters(Sampler *sampler, const Settings *settings, GError **error)
{
	for (;;) {
		g_clear_pointer(&sampler->counters, counters_close);
		g_clear_pointer(&sampler->plan, plan_free);
		sampler->plan =
			plan_new(settings, sampler->scope, sampler->events, &sampler->limits);
		if (!plan_fits_a_file(sampler, error))
			return false;
		TallyError cause;
		const PlannedCounter *failed;
		sampler->counters = counters_open(sampler->plan, sampler->scope, &failed, &cause);
		if (sampler->counters)
			return true;
		if (failed && failed->source.role == SOURCE_USER_STACKS) {
			if (!do_without_unwinder(sampler, settings, g_strdup(cause.message), error))
				return false;
		} else if (failed && failed->source.role == SOURCE_DEATHS) {
			g_clear_pointer(&sampler->limits.signals, signal_watch_free);
			sampler->signals_reason = g_strdup(cause.message);
		} else if (failed && failed->output_map >= 0) {
			if (!do_without_tracker(sampler, settings, g_strdup(cause.message), error))
				return false;
		} else if (!narrow(&sampler->limits, sampler->plan, failed, &cause)) {
			return refuse_counter(failed, &cause, error);
		}
	}
}

Sampler *sampler_open(const Settings *settings, pid_t command, GError **error)
{
	g_autoptr(Sampler) sampler = g_new0(Sampler, 1);
	if (!(sampler->events = parse_events(settings, error)) ||
	    !(sampler->scope = scope_new(settings, command, error)))
		return NULL;
	tally_access_raise_descriptor_limit();
	sampler->limits = first_limits(settings);
	if (!choose_unwinder(sampler, settings, error))
		return NULL;
	/* Without the right to watch CPUs, the counters fail next and say why. */
	if (!scope_is_of_threads(sampler->scope) || !sampler->limits.per_thread)
		sampler->cpus = cpu_watch_new();
	sampler->cgroups = cgroup_watch_new(sampler->scope->cgroups);
	if (!choose_tracker(sampler, settings, error))
		return NULL;
	watch_signals(sampler, settings);

	/* A thread that starts meanwhile may or may not inherit counters, so start again. */
	int attempts = sampler->scope->kind == SCOPE_PIDS ? ATTACH_ATTEMPTS : 1;
	do {
		if (!open_counters(sampler, settings, error))
			return NULL;
	} while (--attempts && scope_relist_threads(sampler->scope));
	if (sampler->plan->stack_size && !settings->no_runtimes)
		sampler->readers = pinned_readers_new("/proc", time_offset_read());
	return g_steal_pointer(&sampler);
}

void sampler_close(Sampler *sampler)
{
	g_clear_pointer(&sampler->readers, pinned_readers_free);
	g_clear_pointer(&sampler->counters, counters_close);
	g_clear_pointer(&sampler->plan, plan_free);
	g_clear_pointer(&sampler->limits.tracker, wait_tracker_free);
	g_clear_pointer(&sampler->limits.signals, signal_watch_free);
	kernel_unwinder_free(sampler->limits.unwinder);
	g_clear_pointer(&sampler->cgroups, cgroup_watch_free);
	g_clear_pointer(&sampler->scope, scope_free);
	g_clear_pointer(&sampler->cpus, cpu_watch_free);
	tally_event_list_free(sampler->events);
	g_free(sampler->unwinder_reason);
	g_free(sampler->tracker_reason);
	g_free(sampler->signals_reason);
	g_free(sampler);
}

const char *sampler_unwinder(const Sampler *sampler)
{
	if (sampler->limits.stacks == STACKS_DWARF)
		return sampler->limits.unwinder ? "bpf" : "copy";
	return sampler->limits.stacks == STACKS_FP ? "fp" : "none";
}

static char *lack_of_unwinder(const Sampler *sampler)
{
	return g_strconcat("they need the in-kernel unwinder, and ",
			   sampler->unwinder_reason ?: "--call-graph=none was given", NULL);
}

char *sampler_why_no_waits(const Sampler *sampler, const Settings *settings)
{
	if (sampler->limits.tracker || settings->off_cpu)
		return NULL;
	if (!wants_waits(settings))
		return g_strdup_printf("%s was given",
				       settings->no_waits ? "--no-waits" : "--cpus");
	return g_strdup(sampler->tracker_reason) ?: lack_of_unwinder(sampler);
}

char *sampler_why_no_deaths(const Sampler *sampler)
{
	if (sampler->limits.signals)
		return NULL;
	return g_strdup(sampler->signals_reason) ?: lack_of_unwinder(sampler);
}

GPtrArray *sampler_notes(const Sampler *sampler, const Settings *settings)
{
	const PlanLimits *limits = &sampler->limits;
	const Plan *plan = sampler->plan;
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
	if (limits->no_cycles)
		g_ptr_array_add(notes,
				g_strdup("This machine has no hardware counters, so the timer "
					 "(cpu-clock) stood in for cycles."));
	if (limits->user_only && settings->off_cpu)
		g_ptr_array_add(
			notes,
			g_strdup(
				"Waits shorter than a second are by thread only. With sudo they get "
				"stacks and reasons too, with wakers, throttling and the delay after a wake-up."));
	else if (settings->off_cpu && !limits->tracker)
		g_ptr_array_add(
			notes,
			g_strdup(
				"Waits have no wakers or throttling, and the delay after a wake-up "
				"counts as blocked: those need --unwinder=bpf."));
	if (limits->no_page_sizes && settings->user == FOR_RECORD)
		g_ptr_array_add(notes,
				g_strdup("Before Linux 5.11, growth-bytes counts a huge page "
					 "as a small one."));
	if (cgroups_are_version_1())
		g_ptr_array_add(
			notes,
			g_strdup("The perf_event controller is on cgroup v1 here, so cgroups are "
				 "those of that hierarchy, where systemd leaves all its units "
				 "in /. To tell them apart, boot with "
				 "systemd.unified_cgroup_hierarchy=1."));
	if (plan->stack_size && plan->stack_size < settings->stack_size)
		g_ptr_array_add(
			notes,
			g_strdup_printf("Locked memory is short, so only %u KiB of each stack "
					"was copied. Raise ulimit -l, or use sudo.",
					plan->stack_size / 1024));
	return notes;
}
