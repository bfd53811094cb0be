#include "daemon/collect/waits/wait_tracker.h"

#include "daemon/collect/clock.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef HAVE_BPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#endif

typedef struct {
	StackPolicy finest;
	uint64_t most_spacing;
	unsigned stacks_per_cpu; /* in a second, for each StackReason */
} StackBudget;

enum {
	LEAST_BUDGETED_CPUS = 2,
	SWEEP_PAGES = 8, /* the kernel's own buffer, so that no report is split */
};

struct WaitTracker {
	BpfPrograms programs;
	struct bpf_link *sweep;
	bool follows_throttling;
	int reports_fd, interrupts_fd, scope_fd;
	volatile WaitControl *control;
	const StackBudget *budget;
	double stacks_allowed; /* in a second */
	uint64_t adapted_at, stacks_before[STACK_REASON_COUNT];
};

#ifdef HAVE_BPF

static const StackBudget daemon_budget = {
	{ .spacing = 20 * MILLISECOND,
	  .least_long = MILLISECOND,
	  .unusual_spacing = 20 * MILLISECOND,
	  .first_point = 10 * MILLISECOND,
	  .checkpoint = 500 * MILLISECOND,
	  .burst = 64 },
	.most_spacing = 2 * SECOND,
	.stacks_per_cpu = 10,
};

static const StackBudget recording_budget = {
	{ .spacing = MILLISECOND,
	  .least_long = MILLISECOND / 10,
	  .unusual_spacing = MILLISECOND,
	  .checkpoint = 10 * MILLISECOND,
	  .burst = 512 },
	.most_spacing = 100 * MILLISECOND,
	.stacks_per_cpu = 2000,
};

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "daemon/collect/waits/wait_tracker.bpf.inc"
};

/* False with errno set. */
static bool load(WaitTracker *tracker, const WaitTrackerOptions *options)
{
	static const char *const hooks[] = { "tally_on_switch", "tally_arrived", "tally_waking",
					     "tally_new_task",	"tally_exec",	 "tally_exit" };
	BpfPrograms *programs = &tracker->programs;
	if (!bpf_programs_open(programs, program, sizeof program) ||
	    !kernel_unwinder_share(options->unwinder, programs) ||
	    !bpf_programs_size_map(programs, "tally_scope", options->scope_size + 1) ||
	    bpf_object__load(programs->object))
		return false;
	tracker->reports_fd = bpf_programs_map_fd(programs, "tally_output");
	tracker->interrupts_fd = bpf_programs_map_fd(programs, "tally_interrupt");
	tracker->scope_fd = bpf_programs_map_fd(programs, "tally_scope");
	tracker->control = bpf_programs_share(programs, "tally_control", sizeof(WaitControl));
	if (!tracker->control)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
		if (!bpf_programs_attach(programs, hooks[i]))
			return false;
	tracker->sweep = bpf_programs_attach(programs, "tally_sweep");
	return tracker->sweep;
}

WaitTracker *wait_tracker_load(const WaitTrackerOptions *options, GError **error)
{
	struct utsname kernel;
	uname(&kernel);
	/* There, a wake-up is delivered by a thread and not by an interrupt. */
	if (strstr(kernel.version, "PREEMPT_RT")) {
		g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS,
				    "it does not work on a real-time kernel");
		return NULL;
	}
	g_autoptr(WaitTracker) tracker = g_new0(WaitTracker, 1);
	if (!load(tracker, options)) {
		int number = errno;
		g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(number),
			    "the kernel refused its BPF programs (%s)", g_strerror(number));
		return NULL;
	}
	tracker->budget = options->is_daemon ? &daemon_budget : &recording_budget;
	tracker->stacks_allowed = (double)tracker->budget->stacks_per_cpu *
				  (double)MAX(sysconf(_SC_NPROCESSORS_ONLN), LEAST_BUDGETED_CPUS);
	tracker->control->policy = tracker->budget->finest;
	tracker->control->scope = options->scope;
	tracker->control->time_offset = options->time_offset;
	return g_steal_pointer(&tracker);
}

/* Hosts that never throttle are spared one hook on every wake-up. */
static void follow_throttling(WaitTracker *tracker)
{
	if (tracker->follows_throttling || !tracker->control->has_seen_throttling)
		return;
	tracker->follows_throttling = true;
	bpf_programs_attach(&tracker->programs, "tally_queued");
}

void wait_tracker_add_to_scope(WaitTracker *tracker, uint64_t id, uint64_t former)
{
	bpf_map_delete_elem(tracker->scope_fd, &former);
	bpf_map_update_elem(tracker->scope_fd, &id, &(bool){ true }, BPF_ANY);
	tracker->control->scope_epoch++;
}

bool wait_tracker_sweep(WaitTracker *tracker, uint64_t least_age, SweepSink *sink, void *context)
{
	tracker->control->least_swept = least_age;
	tracker->control->threads_swept = 0;
	int sweep = bpf_iter_create(bpf_link__fd(tracker->sweep));
	if (sweep < 0)
		return false;
	size_t room = SWEEP_PAGES * (size_t)getpagesize();
	g_autofree void *reports = g_malloc(room);
	ssize_t size;
	while ((size = read(sweep, reports, room)) > 0 || (size && errno == EAGAIN))
		if (size > 0)
			sink(context, reports, (size_t)size);
	close(sweep);
	return size == 0;
}

#else

WaitTracker *wait_tracker_load(const WaitTrackerOptions *options G_GNUC_UNUSED, GError **error)
{
	g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS, "tally was built without BPF");
	return NULL;
}

static void follow_throttling(WaitTracker *tracker G_GNUC_UNUSED)
{
}

void wait_tracker_add_to_scope(WaitTracker *tracker G_GNUC_UNUSED, uint64_t id G_GNUC_UNUSED,
			       uint64_t former G_GNUC_UNUSED)
{
}

bool wait_tracker_sweep(WaitTracker *tracker G_GNUC_UNUSED, uint64_t least_age G_GNUC_UNUSED,
			SweepSink *sink G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
	return false;
}

#endif

void wait_tracker_free(WaitTracker *tracker)
{
	bpf_programs_close(&tracker->programs);
	g_free(tracker);
}

int wait_tracker_reports_fd(const WaitTracker *tracker)
{
	return tracker->reports_fd;
}

int wait_tracker_interrupts_fd(const WaitTracker *tracker)
{
	return tracker->interrupts_fd;
}

void wait_tracker_start(WaitTracker *tracker)
{
	tracker->adapted_at = clock_now();
	tracker->control->is_on = true;
}

void wait_tracker_stop(WaitTracker *tracker)
{
	tracker->control->is_on = false;
}

uint64_t wait_tracker_checkpoint(const WaitTracker *tracker)
{
	return tracker->budget->finest.checkpoint;
}

size_t wait_tracker_thread_count(const WaitTracker *tracker)
{
	return tracker->control->threads_swept;
}

/* `length` is the one of the policy that decides how many stacks are taken for `reason`. */
static void adapt_length(WaitTracker *tracker, StackReason reason, volatile uint64_t *length,
			 double seconds)
{
	uint64_t stacks = tracker->control->stacks_taken[reason];
	double load = (double)(stacks - tracker->stacks_before[reason]) /
		      (seconds * tracker->stacks_allowed);
	tracker->stacks_before[reason] = stacks;
	uint64_t wanted = (uint64_t)((double)*length * CLAMP(load, 0.5, 8));
	*length = CLAMP(wanted, tracker->budget->finest.spacing, tracker->budget->most_spacing);
}

void wait_tracker_adapt(WaitTracker *tracker, uint64_t now)
{
	follow_throttling(tracker);
	double seconds = (double)(now - tracker->adapted_at) / SECOND;
	tracker->adapted_at = now;
	volatile StackPolicy *policy = &tracker->control->policy;
	adapt_length(tracker, STACK_FOR_USUAL, &policy->spacing, seconds);
	adapt_length(tracker, STACK_FOR_UNUSUAL, &policy->unusual_spacing, seconds);
}
