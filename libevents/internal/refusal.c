#include "libevents/internal/refusal.h"

#include "libevents/access.h"
#include "libevents/internal/failure.h"
#include "libevents/internal/scope.h"
#include "libevents/internal/text.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>

typedef struct {
	const struct perf_event_attr *attr;
	const TallyCounterOptions *options;
	const char *pmu;
	bool hardware;
	TallyAccess access;
	int number;
	TallyError *error;
} Refusal;

#define BECAUSE(refusal, kind, ...) \
	fail_as((refusal)->error, TALLY_ERROR_##kind, (refusal)->number, __VA_ARGS__)

static bool has_capability(const Refusal *refusal, int capability)
{
	return refusal->access.capabilities >> capability & 1;
}

/* Whether the least demanding counter of a kind opens on a thread; 0 is our own. */
static bool plainest_opens(uint32_t type, uint64_t config, pid_t thread)
{
	struct perf_event_attr attr = { .size = sizeof attr,
					.type = type,
					.config = config,
					.disabled = 1,
					.exclude_kernel = 1 };
	SCOPED(release_descriptor)
	int descriptor =
		(int)syscall(SYS_perf_event_open, &attr, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return descriptor >= 0;
}

static bool may_count(pid_t thread)
{
	return plainest_opens(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, thread);
}

static const char *how_to_gain_privilege(const Refusal *refusal)
{
	return refusal->access.in_user_namespace ? "Run it as root outside this user namespace"
	       : geteuid() == 0 ? "Give the container or the service that capability"
				: "Run it with sudo";
}

static bool blame_paranoid(const Refusal *refusal, const char *what, int level)
{
	return BECAUSE(refusal, PARANOID,
		       "kernel.perf_event_paranoid is %d, so %s takes %s\n"
		       "%s, or allow it to all users: sudo sysctl kernel.perf_event_paranoid=%d",
		       refusal->access.paranoid, what, level == 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON",
		       how_to_gain_privilege(refusal), level);
}

static bool blame_capability(const Refusal *refusal, const char *what, const char *capability)
{
	return BECAUSE(refusal, CAPABILITY, "%s takes %s\n%s.", what, capability,
		       how_to_gain_privilege(refusal));
}

static bool explain_denial(const Refusal *refusal)
{
	const struct perf_event_attr *attr = refusal->attr;
	int paranoid = refusal->access.paranoid;
	pid_t thread = refusal->options->thread;
	bool admin = has_capability(refusal, CAP_SYS_ADMIN);
	bool privileged = admin || has_capability(refusal, CAP_PERFMON);

	if (!admin && strcmp(refusal->pmu, "uprobe") == 0)
		return blame_capability(refusal, "a uprobe", "CAP_SYS_ADMIN");
	if (!admin && attr->type == PERF_TYPE_BREAKPOINT && (int64_t)attr->bp_addr < 0)
		return blame_capability(refusal, "a breakpoint in the kernel", "CAP_SYS_ADMIN");
	bool may_count_self = may_count(0);
	if (may_count_self && thread && !may_count(thread))
		return blame_capability(refusal, "watching another user's or a protected process",
					"CAP_PERFMON or CAP_SYS_PTRACE");
	if (!privileged && !thread && paranoid > 0)
		return blame_paranoid(refusal, "watching whole CPUs", 0);
	if (!admin && !may_count_self && paranoid > 2)
		return blame_paranoid(refusal, "any profiling", 2);
	if (!privileged && may_count_self) {
		if (paranoid > 1 && !attr->exclude_kernel)
			return blame_paranoid(refusal, "watching the kernel", 1);
		if (paranoid > 1 && (attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
		    !attr->exclude_callchain_kernel)
			return blame_paranoid(refusal, "reading kernel stacks", 1);
		if (paranoid >= 0 && attr->type == PERF_TYPE_TRACEPOINT)
			return blame_paranoid(refusal, "this tracepoint", -1);
		return blame_capability(refusal, "this event", "CAP_PERFMON");
	}
	return BECAUSE(
		refusal, CAPABILITY,
		"the kernel denies it (%s), and neither a setting nor a capability is why\n"
		"Look for a security module (SELinux, AppArmor, lockdown) in the kernel's log.",
		strerror(refusal->number));
}

static bool explain_unsupported(const Refusal *refusal)
{
	const struct perf_event_attr *attr = refusal->attr;
	const TallyCounterOptions *options = refusal->options;
	if (refusal->hardware && !plainest_opens(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0))
		return BECAUSE(
			refusal, UNSUPPORTED,
			"this machine has no hardware counters, as is usual in a virtual one\n"
			"The timer, cpu-clock, works everywhere.");
	if (attr->freq && attr->sample_freq > refusal->access.max_sample_rate)
		return BECAUSE(
			refusal, INVALID,
			"%llu Hz is above kernel.perf_event_max_sample_rate, which is %" PRIu64,
			attr->sample_freq, refusal->access.max_sample_rate);
	if (refusal->number == ENOENT)
		return BECAUSE(refusal, UNSUPPORTED, "this %s does not have that event%s",
			       refusal->hardware ? "CPU" : "kernel",
			       options->cgroup ? ", or cannot count by cgroup" : "");
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return BECAUSE(refusal, UNSUPPORTED,
			       "the CPU cannot watch that address in that way\n"
			       "The address must be a multiple of the length, and x86 cannot watch "
			       "reads alone: use rw.");
	if (attr->precise_ip)
		return BECAUSE(refusal, UNSUPPORTED,
			       "the hardware is not that precise\nUse fewer p modifiers.");
	if (options->leader && plainest_opens(attr->type, attr->config, 0))
		return BECAUSE(refusal, UNSUPPORTED,
			       "it does not fit in its group\nA group must fit the counters of one "
			       "PMU, and only its first event can be pinned.");
	if (options->thread && options->event && !refusal->hardware &&
	    tally_event_info(options->event)->cpus)
		return BECAUSE(refusal, UNSUPPORTED, "the %s PMU counts only for the whole machine",
			       refusal->pmu);
	if (attr->type >= PERF_TYPE_MAX && !refusal->hardware && attr->sample_period)
		return BECAUSE(refusal, UNSUPPORTED, "the %s PMU cannot sample it (%s)",
			       refusal->pmu, strerror(refusal->number));
	if (attr->type >= PERF_TYPE_MAX && (attr->exclude_kernel || attr->exclude_user))
		return BECAUSE(refusal, UNSUPPORTED,
			       "the %s PMU cannot count it for user or kernel code alone",
			       refusal->pmu);
	return BECAUSE(refusal, UNSUPPORTED, "the kernel rejects the event or its settings (%s)",
		       strerror(refusal->number));
}

static bool is_offline(const TallyCounterOptions *options)
{
	TallyCpus online;
	return options->on_cpu && tally_cpus_online(&online, NULL) &&
	       !tally_cpus_has(&online, options->cpu);
}

static bool explain(const Refusal *refusal)
{
	const TallyCounterOptions *options = refusal->options;
	if (!refusal->access.has_perf_events)
		return BECAUSE(refusal, UNSUPPORTED, "this kernel was built without perf events");
	if (refusal->access.blocked_by_seccomp)
		return BECAUSE(refusal, SECCOMP,
			       "a seccomp filter blocks perf_event_open\n"
			       "Start the container with --cap-add PERFMON, or add the call to its "
			       "profile or to the service's SystemCallFilter=.");
	switch (refusal->number) {
	case EACCES:
	case EPERM:
		return explain_denial(refusal);
	case ESRCH:
		return BECAUSE(refusal, NO_TARGET, "there is no thread %d", options->thread);
	case EMFILE:
		return BECAUSE(
			refusal, DESCRIPTORS,
			"the limit of %" PRIu64 " open files is reached\n"
			"Each event takes one for each thread and CPU: raise it with ulimit -n.",
			refusal->access.descriptor_limit);
	case ENOSPC:
		return BECAUSE(refusal, UNSUPPORTED, "the CPU has no free %s left",
			       refusal->attr->type == PERF_TYPE_BREAKPOINT ? "breakpoint"
									   : "counter");
	case EBUSY:
		return BECAUSE(refusal, UNSUPPORTED, "another program has the PMU to itself");
	case EOVERFLOW:
		return BECAUSE(refusal, INVALID,
			       "stacks of %u frames are past kernel.perf_event_max_stack",
			       refusal->attr->sample_max_stack);
	case ENODEV:
	case EINVAL:
		if (is_offline(options))
			return BECAUSE(refusal, CPU_OFFLINE, "CPU %d is not online", options->cpu);
		return explain_unsupported(refusal);
	case ENOENT:
	case ENXIO:
	case EOPNOTSUPP:
	case E2BIG:
		return explain_unsupported(refusal);
	default:
		return BECAUSE(refusal, SYSTEM, "%s", strerror(refusal->number));
	}
}

void refusal_explain(int number, const struct perf_event_attr *attr,
		     const TallyCounterOptions *options, TallyError *error)
{
	if (!error)
		return;
	const TallyEventInfo *info = options->event ? tally_event_info(options->event) : NULL;
	Refusal refusal = {
		.attr = attr,
		.options = options,
		.pmu = info ? info->pmu : "event's",
		.hardware = info ? info->hardware
				 : attr->type == PERF_TYPE_HARDWARE ||
					    attr->type == PERF_TYPE_HW_CACHE ||
					    attr->type == PERF_TYPE_RAW,
		.access.size = sizeof refusal.access,
		.number = number,
		.error = error,
	};
	tally_access_read(&refusal.access);
	explain(&refusal);
	fail_within(error, "cannot %s %s: ", attr->sample_period ? "sample" : "count",
		    info ? info->label : "events");
}
