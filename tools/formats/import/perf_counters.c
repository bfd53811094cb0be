#include "tools/formats/import/perf_counters.h"

#include <inttypes.h>

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* Frees `text`, and gives a new string. */
static char *replace(char *text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autofree char *old = text;
	return g_regex_replace(regex, old, -1, 0, replacement, 0, NULL) ?: g_strdup(old);
}

/*
 * Strips from an event's name what only says how it was sampled: "cpu-clock/freq=99/uppH" becomes
 * "cpu-clock:u".
 */
static char *plain_name(const char *typed)
{
	char *name = g_strdup(typed);
	name = replace(name, "(?<=[/,])(period|freq|call-graph|stack-size|max-stack)=[^,/]*,?", "");
	name = replace(replace(name, ",/", "/"), "//", ":");
	char *colon = strrchr(name, ':');
	if (!colon || colon[1 + strspn(colon + 1, "ukhpPGHS")])
		return name;
	char *kept = colon + 1;
	for (const char *letter = kept; *letter; letter++)
		if (strchr("ukh", *letter))
			*kept++ = *letter;
	*(kept == colon + 1 ? colon : kept) = '\0';
	return name;
}

/* Readers add up events of one name, so two that perf kept apart must not share one. */
static const char *event_name(PerfCounters *all, const PerfEvent *event)
{
	g_autofree char *name = event->name
					? plain_name(event->name)
					: g_strdup_printf("event-%u-0x%" PRIx64, event->attr.type,
							  (uint64_t)event->attr.config);
	g_autofree char *numbered = g_strdup_printf("%s#%u", name, event->index + 1);
	bool taken = false;
	for (size_t i = 0; i < all->count; i++)
		taken |= g_str_equal(all->counters[i].name, name);
	return g_string_chunk_insert(all->names, taken ? numbered : name);
}

static CounterInfo counter_of(PerfCounters *all, const PerfEvent *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool timer = is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
		     is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
	return (CounterInfo){
		.name = event_name(all, event),
		.unit = timer ? "ns" : "",
		.type = attr->type,
		.config = attr->config,
		.period = attr->freq ? 0 : attr->sample_period,
		.frequency = attr->freq ? attr->sample_freq : 0,
		.flags = (attr->exclude_user ? 0 : COUNTS_USER) |
			 (attr->exclude_kernel ? 0 : COUNTS_KERNEL) |
			 (attr->exclude_hv ? 0 : COUNTS_HYPERVISOR),
	};
}

PerfCounters *perf_counters_new(Import *import, const PerfHeader *header)
{
	PerfCounters *all = g_new0(PerfCounters, 1);
	all->names = g_string_chunk_new(256);
	uint64_t fields = 0;
	for (size_t i = 0; i < header->events->len; i++) {
		const PerfEvent *event = header->events->pdata[i];
		all->sources[i].attr = event->attr;
		if (is_software(&event->attr, PERF_COUNT_SW_DUMMY))
			continue;
		CounterInfo counter = counter_of(all, event);
		if (event->attr.sample_period == 0) {
			import_note(
				import,
				"%s is left out: it was only read in the samples of another event.",
				counter.name);
			continue;
		}
		fields |= event->attr.sample_type;
		all->sources[i].counter = all->count;
		all->counters[all->count++] = counter;
	}
	all->unwinder = fields & PERF_SAMPLE_STACK_USER	 ? "copy"
			: fields & PERF_SAMPLE_CALLCHAIN ? "fp"
							 : "none";
	return all;
}

void perf_counters_free(PerfCounters *counters)
{
	g_string_chunk_free(counters->names);
	g_free(counters);
}
