#include "tools/query/uncertainty.h"

#include <math.h>

/*
 * How many standard deviations hold 95%, and the largest standard deviation of one draw, which is
 * that for a share of a half.
 */
#define DEVIATIONS 1.96
#define WIDEST_DEVIATION 0.5

/* Both are squares of weights. */
typedef struct {
	double variance;
	double largest_passed_over;
} EventUncertainty;

Uncertainty uncertainty_make(void)
{
	return (Uncertainty){ .events = g_array_new(FALSE, TRUE, sizeof(EventUncertainty)) };
}

void uncertainty_clear(Uncertainty *uncertainty)
{
	g_clear_pointer(&uncertainty->events, g_array_unref);
}

static EventUncertainty *event_at(Uncertainty *uncertainty, uint32_t event)
{
	if (event >= uncertainty->events->len)
		g_array_set_size(uncertainty->events, event + 1);
	return &g_array_index(uncertainty->events, EventUncertainty, event);
}

void uncertainty_add(Uncertainty *uncertainty, uint32_t event, uint64_t weight)
{
	event_at(uncertainty, event)->variance += (double)weight * (double)weight;
}

void uncertainty_pass_over(Uncertainty *uncertainty, uint32_t event, uint64_t weight)
{
	EventUncertainty *own = event_at(uncertainty, event);
	own->largest_passed_over = MAX(own->largest_passed_over, (double)weight * (double)weight);
	uncertainty->met_estimate = true;
}

void uncertainty_merge(Uncertainty *uncertainty, const Uncertainty *other)
{
	uncertainty->met_estimate |= other->met_estimate;
	for (uint32_t event = 0; event < other->events->len; event++) {
		EventUncertainty *own = event_at(uncertainty, event);
		EventUncertainty more = g_array_index(other->events, EventUncertainty, event);
		own->variance += more.variance;
		own->largest_passed_over = MAX(own->largest_passed_over, more.largest_passed_over);
	}
}

Precision uncertainty_precision(const Uncertainty *uncertainty, const Profile *profile)
{
	Precision precision = { .estimated = uncertainty->met_estimate, .samples_per_draw = 1 };
	for (uint32_t event = 0; event < uncertainty->events->len; event++) {
		Weight total = profile->events[event].total;
		if (!total.value)
			continue;
		/* Where no draw was selected, one might well have been. */
		EventUncertainty own = g_array_index(uncertainty->events, EventUncertainty, event);
		double relative = (own.variance > 0 ? own.variance : own.largest_passed_over) /
				  ((double)total.value * (double)total.value);
		precision.margin =
			MAX(precision.margin,
			    100 * MIN(DEVIATIONS * WIDEST_DEVIATION * sqrt(relative), 1));
		precision.samples_per_draw =
			MAX(precision.samples_per_draw, 1 + relative * (double)total.samples);
	}
	/* With no row drawn, nothing is known of any share. */
	if (precision.estimated && !profile->row_count)
		precision.margin = 100;
	return precision;
}
