#include "libevents/counter.h"

#include "libevents/internal/attr.h"
#include "libevents/internal/failure.h"
#include "libevents/internal/refusal.h"
#include "libevents/internal/scope.h"
#include "libevents/internal/sized.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

struct TallyCounter {
	int fd;
	uint64_t id;
	struct perf_event_attr *attr;
};

/* Gives up one thing that older kernels lack and that callers can do without, the newest first. */
static bool ask_for_less(struct perf_event_attr *attr)
{
	if (attr->read_format & READ_FORMAT_LOST)
		attr->read_format &= ~(uint64_t)READ_FORMAT_LOST;
	else if (attr->build_id)
		attr->build_id = 0;
	else
		return false;
	return true;
}

/*
 * Before Linux 6.6, arm64 does not take the PMU in the upper half of a generic event's config. On
 * one CPU it is not needed: the kernel finds the PMU that counts there.
 */
static bool leave_out_pmu(struct perf_event_attr *attr, const TallyCounterOptions *options)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	if (!is_generic || !options->on_cpu || !(attr->config >> PERF_PMU_TYPE_SHIFT))
		return false;
	attr->config &= PERF_HW_EVENT_MASK;
	return true;
}

static int open_descriptor(struct perf_event_attr *attr, const TallyCounterOptions *options,
			   TallyError *error)
{
	SCOPED(release_descriptor) int cgroup = -1;
	if (options->cgroup && (cgroup = open(options->cgroup, O_RDONLY | O_CLOEXEC)) < 0) {
		fail_errno(error, "cannot open the cgroup %s", options->cgroup);
		if (error && error->number == ENOENT)
			error->kind = TALLY_ERROR_NO_TARGET;
		return -1;
	}
	int target = options->thread ? options->thread : cgroup;
	int cpu = options->on_cpu ? options->cpu : -1;
	int leader = options->leader ? options->leader->fd : -1;
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (options->cgroup ? PERF_FLAG_PID_CGROUP : 0);
	int fd;
	do
		fd = (int)syscall(SYS_perf_event_open, attr, target, cpu, leader, flags);
	while (fd < 0 && (errno == EINTR || (errno == EINVAL && ask_for_less(attr)) ||
			  (errno == ENOENT && leave_out_pmu(attr, options))));
	if (fd < 0)
		refusal_explain(errno, attr, options, error);
	return fd;
}

TallyCounter *tally_counter_open(const struct perf_event_attr *attr,
				 const TallyCounterOptions *given, TallyError *error)
{
	TallyCounterOptions options;
	if (!sized_read(&options, sizeof options, given, error))
		return NULL;
	if (options.thread < 0 || (options.thread ? options.cgroup != NULL : !options.on_cpu)) {
		fail_invalid(error, "a counter needs a thread, a CPU, or a cgroup and a CPU");
		return NULL;
	}
	bool inherited = attr->inherit || (options.leader && options.leader->attr->inherit);
	if (inherited && options.event && !tally_event_info(options.event)->inheritable) {
		fail_invalid(error, "%s cannot follow new threads, alone or in a group that does",
			     tally_event_info(options.event)->label);
		return NULL;
	}
	TallyCounter *counter = calloc(1, sizeof *counter);
	if (!counter || !(counter->attr = attr_copy(attr))) {
		free(counter);
		fail_memory(error);
		return NULL;
	}
	/* This makes read(2) give exactly a TallyReading. */
	counter->attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				     PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |
				     READ_FORMAT_LOST;
	counter->fd = open_descriptor(counter->attr, &options, error);
	if (counter->fd < 0) {
		tally_counter_close(counter);
		return NULL;
	}
	ioctl(counter->fd, PERF_EVENT_IOC_ID, &counter->id);
	return counter;
}

void tally_counter_close(TallyCounter *counter)
{
	if (!counter)
		return;
	release_descriptor(&counter->fd);
	free(counter->attr);
	free(counter);
}

int tally_counter_fd(const TallyCounter *counter)
{
	return counter->fd;
}

uint64_t tally_counter_id(const TallyCounter *counter)
{
	return counter->id;
}

const struct perf_event_attr *tally_counter_attr(const TallyCounter *counter)
{
	return counter->attr;
}

static bool control(TallyCounter *counter, unsigned long request, long argument, const char *verb,
		    TallyError *error)
{
	return ioctl(counter->fd, request, argument) == 0 ||
	       fail_errno(error, "cannot %s a counter", verb);
}

bool tally_counter_enable(TallyCounter *counter, TallyError *error)
{
	return control(counter, PERF_EVENT_IOC_ENABLE, 0, "enable", error);
}

bool tally_counter_disable(TallyCounter *counter, TallyError *error)
{
	return control(counter, PERF_EVENT_IOC_DISABLE, 0, "disable", error);
}

bool tally_counter_reset(TallyCounter *counter, TallyError *error)
{
	return control(counter, PERF_EVENT_IOC_RESET, 0, "reset", error);
}

bool tally_counter_refresh(TallyCounter *counter, int samples, TallyError *error)
{
	if (samples <= 0 || counter->attr->inherit || !counter->attr->sample_period)
		return fail_invalid(error, "a refresh takes a positive number of samples, and a "
					   "counter that samples and is not inherited");
	return control(counter, PERF_EVENT_IOC_REFRESH, samples, "refresh", error);
}

bool tally_counter_read(const TallyCounter *counter, TallyReading *reading, TallyError *error)
{
	reading->lost = 0;
	ssize_t size = read(counter->fd, reading, sizeof *reading);
	if (size > 0)
		return true;
	if (size == 0)
		return fail_as(error, TALLY_ERROR_UNSUPPORTED, 0,
			       "a pinned event found no free hardware counter");
	return fail_errno(error, "cannot read a counter");
}

bool tally_counter_attach_bpf(TallyCounter *counter, int program_fd, TallyError *error)
{
	return control(counter, PERF_EVENT_IOC_SET_BPF, program_fd, "attach a BPF program to",
		       error);
}

bool tally_counter_store(const TallyCounter *counter, int map_fd, uint32_t key, TallyError *error)
{
	union bpf_attr update;
	memset(&update, 0, sizeof update);
	update.map_fd = map_fd;
	update.key = (uintptr_t)&key;
	update.value = (uintptr_t)&counter->fd;
	return syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &update, sizeof update) == 0 ||
	       fail_errno(error, "cannot store a counter in a BPF map under key %u", key);
}

/* A value below the earlier one was reset in between. */
static uint64_t growth(uint64_t before, uint64_t after)
{
	return after >= before ? after - before : after;
}

bool tally_reading_scaled(const TallyReading *before, const TallyReading *after, uint64_t *value)
{
	static const TallyReading start = { 0 };
	if (!before)
		before = &start;
	uint64_t counted = growth(before->value, after->value);
	uint64_t enabled = growth(before->enabled, after->enabled);
	uint64_t running = growth(before->running, after->running);
	if (running >= enabled) {
		*value = counted;
		return true;
	}
	unsigned __int128 scaled = running ? (unsigned __int128)counted * enabled / running : 0;
	*value = scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
	return running > 0;
}
