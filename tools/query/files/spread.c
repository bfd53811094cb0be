#include "tools/query/files/spread.h"

#include <math.h>

/* Standard deviations that hold 95%, and that of one draw for a share of a half: the largest. */
#define DEVIATIONS 1.96
#define WIDEST_DEVIATION 0.5
/* A long wait is kept as surely as the CPU samples of that much time would be. */
#define NS_OF_A_SAMPLE 20e6

Spread spread_make(void)
{
	return (Spread){ .variances = g_array_new(FALSE, TRUE, sizeof(double)) };
}

void spread_clear(Spread *spread)
{
	g_clear_pointer(&spread->variances, g_array_unref);
}

static double *variance_of(Spread *spread, uint32_t event)
{
	if (event >= spread->variances->len)
		g_array_set_size(spread->variances, event + 1);
	return &g_array_index(spread->variances, double, event);
}

void spread_add(Spread *spread, uint32_t event, uint64_t weight)
{
	*variance_of(spread, event) += (double)weight * (double)weight;
}

void spread_merge(Spread *spread, const Spread *other)
{
	spread->met_estimate |= other->met_estimate;
	for (uint32_t event = 0; event < other->variances->len; event++)
		*variance_of(spread, event) += g_array_index(other->variances, double, event);
}

Precision spread_precision(const Spread *spread, const Profile *profile)
{
	Precision precision = { .estimated = spread->met_estimate, .samples_per_draw = 1 };
	for (uint32_t event = 0; event < spread->variances->len; event++) {
		Weight total = profile->events[event].total;
		if (!total.value)
			continue;
		double relative = g_array_index(spread->variances, double, event) /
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

/* Rounds up or down by chance, so that it is right on average. */
static uint64_t scale(uint64_t amount, double factor, GRand *random)
{
	return MIN((double)amount * factor + g_rand_double(random), 0x1p63);
}

bool row_thin(StoredRow *row, double step, GRand *random)
{
	double size = (double)MAX(row->count, 1);
	if (row->wait != WAIT_NONE)
		size = MAX(size, (double)row->weight / NS_OF_A_SAMPLE);
	if (size >= step || row->is_arc)
		return true;
	if (g_rand_double(random) * step >= size)
		return false;
	row->count = scale(row->count, step / size, random);
	row->weight = scale(row->weight, step / size, random);
	row->estimated = true;
	return true;
}
