#include "daemon/service/vitals.h"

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

Status vitals_of(Recorder *recorder, const Settings *settings)
{
	const Header *header = recorder_header(recorder);
	const GPtrArray *notes = recorder_notes(recorder);
	Status status = {
		.memory = resident_memory(),
		.frequency = header->counters[0].frequency,
		.period = header->counters[0].period,
		.max_size = settings->max_size,
		.max_age = settings->max_age,
		.events = g_new0(char *, header->counter_count + 1),
		.notes = g_new0(char *, notes->len + 1),
		.unwinder = g_strdup(recorder_unwinder(recorder)),
		.scope = describe_scope(settings),
	};
	status.totals = recorder_totals(recorder, &status.write_failure);
	for (size_t i = 0; i < header->counter_count; i++)
		status.events[i] = g_utf8_make_valid(header->counters[i].name, -1);
	for (size_t i = 0; i < notes->len; i++)
		status.notes[i] = g_utf8_make_valid(notes->pdata[i], -1);
	return status;
}
