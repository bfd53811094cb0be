#include "tools/control/counting/derived_figure.h"

enum {
	CACHE_MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16
};

/* One generic hardware event divided by another. */
static const struct {
	uint32_t event, base;
	double factor;
	const char *unit;
} ratios[] = {
	{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, "instructions per cycle" },
	{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100, "% of branches" },
	{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100,
	  "% of cache references" },
	{ PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles" },
	{ PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles" },
};

typedef struct {
	const Count *count;
	const Counts *counts;
	const TallyEventList *events;
} CountContext;

static bool is_clock(const TallyEventInfo *event)
{
	return strcmp(event->unit, "ns") == 0;
}

/*
 * The mean of the event (`type`, `config`) on the same CPU or thread, or 0. Unless it is a clock,
 * it must count user and kernel code just as the count's own event does.
 */
static double other_event_mean(const CountContext *context, uint32_t type, uint64_t config)
{
	const TallyEventInfo *own = context->count->key.event;
	for (size_t i = 0; i < tally_event_list_count(context->events); i++) {
		const TallyEventInfo *other =
			tally_event_info(tally_event_list_get(context->events, i));
		if (other->type != type || other->config != config ||
		    (!is_clock(other) &&
		     (other->user != own->user || other->kernel != own->kernel)))
			continue;
		const Count *count = counts_find(context->counts, i, context->count->key.place);
		if (count && count->value.mean > 0)
			return count->value.mean;
	}
	return 0;
}

static DerivedFigure divided(double value, double base, const char *unit)
{
	return base > 0 ? (DerivedFigure){ value / base, unit } : (DerivedFigure){ 0 };
}

static DerivedFigure hardware_ratio(const CountContext *context)
{
	const TallyEventInfo *event = context->count->key.event;
	double value = context->count->value.mean;
	uint64_t core_kind = event->config >> 32 << 32;
	if (event->type == PERF_TYPE_HW_CACHE && (event->config & CACHE_MISS))
		return divided(100 * value,
			       other_event_mean(context, event->type, event->config ^ CACHE_MISS),
			       "% of accesses");
	for (size_t i = 0; event->type == PERF_TYPE_HARDWARE && i < G_N_ELEMENTS(ratios); i++)
		if (event->config == (core_kind | ratios[i].event))
			return divided(
				ratios[i].factor * value,
				other_event_mean(context, event->type, core_kind | ratios[i].base),
				ratios[i].unit);
	return (DerivedFigure){ 0 };
}

DerivedFigure derived_figure_of(const Count *count, const Counts *counts,
				const TallyEventList *events)
{
	const CountContext context = { count, counts, events };
	const TallyEventInfo *event = count->key.event;
	double value = count->value.mean;
	if (!count->value.times)
		return (DerivedFigure){ 0 };
	if (is_clock(event))
		return divided(value, counts->elapsed.mean, "CPUs");
	DerivedFigure metric = hardware_ratio(&context);
	if (metric.unit)
		return metric;

	double cpu_time = other_event_mean(&context, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	if (event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES &&
	    cpu_time > 0)
		return divided(value, cpu_time, "GHz");
	return divided(value, counts->elapsed.mean / 1e9, "per second");
}
