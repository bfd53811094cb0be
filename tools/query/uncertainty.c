#include "tools/query/uncertainty.h"

#include <math.h>

/* Standard deviations that hold 95%, and that of one draw for a share of a half: the largest. */
#define DEVIATIONS 1.96
#define WIDEST_DEVIATION 0.5

Uncertainty uncertainty_make(void)
{
	return (Uncertainty){ .variances = g_array_new(FALSE, TRUE, sizeof(double)) };
}

void uncertainty_clear(Uncertainty *uncertainty)
{
	g_clear_pointer(&uncertainty->variances, g_array_unref);
}

static double *variance_of(Uncertainty *uncertainty, uint32_t event)
{
	if (event >= uncertainty->variances->len)
		g_array_set_size(uncertainty->variances, event + 1);
	return &g_array_index(uncertainty->variances, double, event);
}

void uncertainty_add(Uncertainty *uncertainty, uint32_t event, uint64_t weight)
{
	*variance_of(uncertainty, event) += (double)weight * (double)weight;
}

void uncertainty_merge(Uncertainty *uncertainty, const Uncertainty *other)
{
	uncertainty->met_estimate |= other->met_estimate;
	for (uint32_t event = 0; event < other->variances->len; event++)
		*variance_of(uncertainty, event) += g_array_index(other->variances, double, event);
}

Precision uncertainty_precision(const Uncertainty *uncertainty, const Profile *profile)
{
	Precision precision = { .estimated = uncertainty->met_estimate, .samples_per_draw = 1 };
	for (uint32_t event = 0; event < uncertainty->variances->len; event++) {
		Weight total = profile->events[event].total;
		if (!total.value)
			continue;
		double relative = g_array_index(uncertainty->variances, double, event) /
				  ((double)total.value * (double)total.value);
		precision.margin =
			MAX(precision.margin, 100 * DEVIATIONS * WIDEST_DEVIATION * sqrt(relative));
		precision.samples_per_draw =
			MAX(precision.samples_per_draw, 1 + relative * (double)total.samples);
	}
	/* With no row drawn, nothing is known of any share. */
	if (precision.estimated && !profile->row_count)
		precision.margin = 100;
	return precision;
}
