#include "daemon/service/gather_status.h"

#include "daemon/collect/proc_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t resident_memory(void)
{
	g_autofree char *sizes = NULL;
	g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL);
	const char *second = sizes ? strchr(sizes, ' ') : NULL;
	return second ? strtoull(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

static char *describe_scope(const Settings *settings)
{
	GString *scope = g_string_new(NULL);
	for (size_t i = 0; i < settings->cgroups->len; i++)
		g_string_append_printf(scope, "%s%s", i ? ", " : "cgroup ",
				       (const char *)settings->cgroups->pdata[i]);
	for (size_t i = 0; i < settings->pids->len; i++)
		g_string_append_printf(scope, "%s%d", i ? ", " : "pid ",
				       g_array_index(settings->pids, pid_t, i));
	if (!scope->len)
		g_string_append(scope, "system");
	return g_string_free(scope, false);
}

static GStrv copy_texts(const GPtrArray *texts)
{
	GStrv copy = g_new0(char *, texts->len + 1);
	for (size_t i = 0; i < texts->len; i++)
		copy[i] = g_utf8_make_valid(texts->pdata[i], -1);
	return copy;
}

static GStrv list_problems(const Recorder *recorder, const Settings *settings)
{
	g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
	recorder_list_problems(recorder, problems);
	size_t ended = 0;
	for (size_t i = 0; i < settings->pids->len; i++)
		ended += proc_is_gone(g_array_index(settings->pids, uint32_t, i));
	if (ended && ended == settings->pids->len)
		g_ptr_array_add(problems, g_strdup("every process that -p named has ended; only "
						   "those that they started are left to sample"));
	return copy_texts(problems);
}

static GapList on_wall_clock(const GapList *gaps)
{
	ClockPair now = clock_pair_now();
	int64_t shift = now.wall - (int64_t)now.monotonic;
	GapList moved = { 0 };
	for (const Gap *gap = gaps->gaps; gap < gaps->gaps + gaps->count; gap++)
		gap_list_add(&moved, &(Gap){ { gap->range.start + shift, gap->range.end + shift },
					     gap->reason,
					     gap->subject });
	return moved;
}

Status gather_status(const LiveSession *live, const Settings *settings)
{
	const Recorder *recorder = live->recorder;
	uint64_t delay = session_check_delay(live->check);
	const Header *header = recorder_header(recorder);
	Status status = {
		.bpf_time = live->earlier_bpf_time + recorder_bpf_time(recorder),
		.memory = resident_memory(),
		.frequency = header->counters[0].frequency,
		.period = header->counters[0].period,
		.max_size = settings->max_size,
		.max_age = settings->max_age,
		.events = g_new0(char *, header->counter_count + 1),
		/* A client that gave up on a flush may ask when the check is only half that old. */
		.writer_delay = delay >= STUCK_DELAY / 2 ? delay : 0,
		.gaps = on_wall_clock(&live->gaps),
		.notes = copy_texts(recorder_notes(recorder)),
		.problems = list_problems(recorder, settings),
		.repairs = copy_texts(live->repairs),
		.unwinder = g_strdup(recorder_unwinder(recorder)),
		.waits = recorder_why_no_waits(recorder) ?: g_strdup("on"),
		.no_deaths = recorder_why_no_deaths(recorder),
		.scope = describe_scope(settings),
	};
	status.totals = live_session_totals(live, &status.write_failure);
	for (size_t i = 0, shown = 0; i < header->counter_count; i++)
		if (!(header->counters[i].flags & COUNTS_ON_REQUEST))
			status.events[shown++] = g_utf8_make_valid(header->counters[i].name, -1);
	return status;
}
