#include "daemon/collect/log/deaths.h"

#include "daemon/collect/clock.h"

#include <unistd.h>

enum {
	SITE_FRAMES = 24
};

bool death_report_decode(const void *data, size_t size, DeathReport *report)
{
	if (size < sizeof *report)
		return false;
	memcpy(report, data, sizeof *report);
	return report->tag == DEATH_TAG && report->signal - 1 < 64 &&
	       report->sent.sender <= SENT_BY_OTHER;
}

static const char *cgroup_of(const Deaths *deaths, const ReportedProcess *process)
{
	return cgroup_names_find(deaths->cgroups, process->cgroup, process->pid);
}

static bool is_in_scope(const Deaths *deaths, const ReportedProcess *process)
{
	if (!deaths->roots)
		return tasks_know(deaths->tasks, process->pid);
	for (const char *const *root = deaths->roots; *root; root++) {
		if (g_str_equal(*root, "/"))
			return true;
		const char *cgroup = cgroup_of(deaths, process) ?: "";
		if (g_str_has_prefix(cgroup, *root) && strchr("/", cgroup[strlen(*root)]))
			return true;
	}
	return false;
}

bool deaths_want(Deaths *deaths, const DeathReport *report)
{
	const ReportedProcess *victim = &report->victim;
	const DeathReport *last = &deaths->last_crash;
	/* Several of its threads may crash at once. */
	bool is_repeat =
		victim->pid == last->victim.pid && report->sent.time < last->sent.time + SECOND;
	if (!victim->pid || is_repeat || !is_in_scope(deaths, victim))
		return false;
	if (report->has_stack)
		deaths->last_crash = *report;
	return true;
}

/* The party's strings are copies, which log_entry_clear() frees. */
static Party party_of(const Deaths *deaths, const ReportedProcess *process)
{
	return (Party){ process->pid, g_strndup(process->comm, COMM_SIZE),
			.cgroup = g_strdup(cgroup_of(deaths, process)) };
}

static LogEntry entry_of(const Deaths *deaths, const DeathReport *report, uint64_t time)
{
	static const SignalOrigin origins[] = { [SENT_BY_KERNEL] = ORIGIN_KERNEL,
						[SENT_BY_FAULT] = ORIGIN_FAULT,
						[SENT_BY_ITSELF] = ORIGIN_ITSELF,
						[SENT_BY_OTHER] = ORIGIN_OTHER };
	LogEntry entry = { .kind = report->is_oom				? LOG_OOM
				   : SIGNAL_BIT(report->signal) & CRASH_SIGNALS ? LOG_CRASH
										: LOG_KILLED,
			   .when = { (int64_t)time, (int64_t)time + 1 },
			   .count = 1,
			   .subject = party_of(deaths, &report->victim),
			   .signal = report->signal,
			   .origin = origins[report->sent.sender],
			   .amount = report->is_oom ? report->most_pages * (uint64_t)getpagesize()
						    : report->sent.address };
	if (entry.origin == ORIGIN_OTHER)
		entry.other = party_of(deaths, &report->sent.other);
	return entry;
}

typedef struct {
	WriterQueue *writer_queue;
	LogEntry entry;
} Crash;

/* A hash of where it crashed. Generated code lies elsewhere in each process, so it is left out. */
static uint32_t site_of(const Sample *sample)
{
	uint32_t site = 0;
	for (size_t i = 0; i < MIN(sample->depth, SITE_FRAMES); i++) {
		ImageKind kind = sample->frames[i].image->info.kind;
		if (kind == IMAGE_USER || kind == IMAGE_RUNTIME)
			site = site * 1000003 + (uint32_t)sample->frames[i].offset;
	}
	return site;
}

static void store_crash(void *context, const Sample *sample)
{
	Crash *crash = context;
	crash->entry.site = site_of(sample);
	writer_queue_add(crash->writer_queue, sample);
	writer_queue_add_entry(crash->writer_queue, &crash->entry);
	log_entry_clear(&crash->entry);
	g_free(crash);
}

void deaths_take(Deaths *deaths, const DeathReport *report, uint64_t time, RawSample *raw)
{
	Crash crash = { deaths->writer_queue, entry_of(deaths, report, time) };
	if (!raw) {
		writer_queue_add_entry(deaths->writer_queue, &crash.entry);
		log_entry_clear(&crash.entry);
		return;
	}
	if (raw->task->cgroup_id != report->victim.cgroup)
		task_set_cgroup(raw->task, report->victim.cgroup, crash.entry.subject.cgroup);
	raw->kernel_depth = 0;
	raw->sample.weight = 1;
	raw->sink = (SampleSink){ store_crash, g_memdup2(&crash, sizeof crash) };
	resolver_add(deaths->resolver, raw);
}
