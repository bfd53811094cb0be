#include "libevents/parse/draft.h"

#include "libevents/parse/modifiers.h"

#include <stdio.h>
#include <string.h>

void draft_set_code(Draft *draft, uint32_t type, uint64_t config)
{
	static const char *const pmus[PERF_TYPE_MAX] = {
		[PERF_TYPE_HARDWARE] = "cpu",
		[PERF_TYPE_SOFTWARE] = "software",
		[PERF_TYPE_TRACEPOINT] = "tracepoint",
		[PERF_TYPE_HW_CACHE] = "cpu",
		[PERF_TYPE_RAW] = "cpu",
		[PERF_TYPE_BREAKPOINT] = "breakpoint",
	};
	TallyEvent *event = draft->event;
	event->attr.type = type;
	event->attr.config = config;
	if (type < PERF_TYPE_MAX) {
		TEXT_SET(event->pmu, "%s", pmus[type]);
		event->info.hardware = strcmp(event->pmu, "cpu") == 0;
	}
}

Match draft_set_rate(Draft *draft, const char *term)
{
	const char *frequency = text_after(term, "freq=");
	const char *value = frequency ? frequency : text_after(term, "period=");
	if (!value)
		return MATCH_NONE;
	uint64_t rate;
	if (!text_to_number(value, &rate) || rate == 0 || rate > INT64_MAX)
		return match_if(fail_invalid(draft->error, "'%s' needs a number above 0", term));
	draft->event->attr.freq = frequency != NULL;
	draft->event->attr.sample_period = rate;
	return MATCH_FOUND;
}

static bool ends_in_terms(const char *base)
{
	return base[strlen(base) - 1] == '/';
}

static void join(char *text, const char *base, const char *modifiers)
{
	snprintf(text, EVENT_TEXT_SIZE, "%s", base);
	text_append_to(text, EVENT_TEXT_SIZE, "%s%s",
		       modifiers[0] && !ends_in_terms(base) ? ":" : "", modifiers);
}

static void spell(TallyEvent *event)
{
	char modifiers[MODIFIERS_SIZE];
	modifiers_format(event, modifiers);
	join(event->label, event->shown[0] ? event->shown : event->base, modifiers);
	if (event->name[0])
		return;
	if (!event->attr.sample_period) {
		join(event->name, event->base, modifiers);
		return;
	}
	int length = (int)strlen(event->base);
	bool has_terms = ends_in_terms(event->base);
	const char *joint = !has_terms ? "/" : event->base[length - 2] == '/' ? "" : ",";
	TEXT_SET(event->name, "%.*s%s%s=%llu/%s", length - has_terms, event->base, joint,
		 event->attr.freq ? "freq" : "period", event->attr.sample_period, modifiers);
}

void draft_finish(Draft *draft)
{
	TallyEvent *event = draft->event;
	const struct perf_event_attr *attr = &event->attr;
	spell(event);
	if (attr->type == PERF_TYPE_SOFTWARE &&
	    (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK))
		TEXT_SET(event->unit, "ns");

	TallyEventInfo *info = &event->info;
	info->name = event->name;
	info->label = event->label;
	info->unit = event->unit;
	info->scale = info->scale > 0 ? info->scale : 1;
	info->pmu = event->pmu;
	info->cpus = tally_cpus_count(&event->cpus) ? &event->cpus : NULL;
	info->type = attr->type;
	info->config = attr->config;
	info->period = attr->freq ? 0 : attr->sample_period;
	info->frequency = attr->freq ? attr->sample_freq : 0;
	/*
	 * The kernel reads a uprobe's path again at each fork, from the wrong memory, and then
	 * fails the fork.
	 */
	info->inheritable = !event->probed_file[0];
	info->user = !attr->exclude_user;
	info->kernel = !attr->exclude_kernel;
	info->hypervisor = !attr->exclude_hv;
}
