#include "tools/control/counting/abilities.h"

#include "libevents/access.h"
#include "libevents/catalog.h"
#include "tools/control/counting/trial.h"

#include <linux/capability.h>
#include <stdio.h>
#ifdef HAVE_BPF
#include <bpf/libbpf.h>
#endif

enum {
	SMALLEST_RING = 16 * 1024,
	AMPLE_RING = 2 * 1024 * 1024
};

static bool lacks(TallyError *error, TallyErrorKind kind, const char *message)
{
	error->kind = kind;
	g_strlcpy(error->message, message, sizeof error->message);
	return false;
}

static bool holds(int capability)
{
	TallyAccess access = { .size = sizeof access };
	tally_access_read(&access);
	return (access.capabilities >> capability & 1) ||
	       (access.capabilities >> CAP_SYS_ADMIN & 1);
}

static bool own_programs(TallyError *error)
{
	return trial_run((Trial){ "cpu-clock:u", .ring_bytes = SMALLEST_RING }, error);
}

static bool kernel_code(TallyError *error)
{
	return trial_run((Trial){ .event = "cpu-clock" }, error);
}

static bool whole_machine(TallyError *error)
{
	return trial_run((Trial){ "cpu-clock", .whole_cpus = true }, error);
}

static bool large_rings(TallyError *error)
{
	return trial_run((Trial){ "cpu-clock:u", .ring_bytes = AMPLE_RING }, error);
}

static bool hardware_counters(TallyError *error)
{
	return trial_run((Trial){ .event = "cycles:u" }, error);
}

static bool tracepoints(TallyError *error)
{
	return trial_run((Trial){ .event = "sched:sched_switch" }, error);
}

static bool uprobes(TallyError *error)
{
	g_autoptr(TallyEvent) event = tally_event_parse("uprobe:/proc/self/exe:0", NULL, error);
	return event &&
	       (holds(CAP_SYS_ADMIN) ||
		lacks(error, TALLY_ERROR_CAPABILITY, "they take CAP_SYS_ADMIN\nRun it with sudo."));
}

/*
 * Hidden addresses read as zero. So may the first lines when nothing is hidden, being offsets of
 * per-CPU data, so this looks at the first global function.
 */
static bool kernel_names(TallyError *error)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	if (!symbols)
		return lacks(error, TALLY_ERROR_UNSUPPORTED, "/proc/kallsyms cannot be read");
	char line[1024];
	while (fgets(line, sizeof line, symbols) && !strstr(line, " T ")) {
	}
	bool shown = !feof(symbols) && g_ascii_strtoull(line, NULL, 16) != 0;
	fclose(symbols);
	return shown || lacks(error, TALLY_ERROR_CAPABILITY,
			      "/proc/kallsyms hides the addresses of the kernel's functions\n"
			      "Showing them takes CAP_SYSLOG, and kernel.kptr_restrict below 2.");
}

static bool bpf_unwinder(TallyError *error)
{
#ifdef HAVE_BPF
	if (!holds(CAP_BPF) || !holds(CAP_PERFMON))
		return lacks(error, TALLY_ERROR_CAPABILITY,
			     "it takes CAP_BPF and CAP_PERFMON\n"
			     "Stacks are copied instead, which cuts very deep ones short.");
	libbpf_set_print(NULL);
	return (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_PERF_EVENT, NULL) == 1 &&
		libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_loop, NULL) == 1) ||
	       lacks(error, TALLY_ERROR_UNSUPPORTED,
		     "it takes Linux 5.17 with BPF\n"
		     "Stacks are copied instead, which cuts very deep ones short.");
#else
	return lacks(error, TALLY_ERROR_UNSUPPORTED, "tally was built with --disable-bpf");
#endif
}

const Ability abilities[] = {
	{ "record", "profile your own programs", own_programs },
	{ "kernel", "see their time in the kernel, and their waits", kernel_code },
	{ "kernel_names", "name the kernel's functions", kernel_names },
	{ "system", "profile the whole machine or a cgroup", whole_machine },
	{ "large_rings", "lock enough memory for high sampling rates", large_rings },
	{ "bpf", "unwind stacks of any depth in the kernel", bpf_unwinder },
	{ "hardware", "count cycles and other hardware events", hardware_counters },
	{ "tracepoints", "count tracepoints", tracepoints },
	{ "uprobes", "count calls with uprobes", uprobes },
	{ 0 },
};

const char *obstacle_name(TallyErrorKind kind)
{
	switch (kind) {
	case TALLY_ERROR_PARANOID:
		return "paranoid";
	case TALLY_ERROR_CAPABILITY:
		return "capability";
	case TALLY_ERROR_SECCOMP:
		return "seccomp";
	case TALLY_ERROR_LOCKED_MEMORY:
		return "locked_memory";
	case TALLY_ERROR_DESCRIPTORS:
		return "descriptors";
	case TALLY_ERROR_UNSUPPORTED:
	case TALLY_ERROR_UNKNOWN_EVENT:
		return "unsupported";
	default:
		return "other";
	}
}
