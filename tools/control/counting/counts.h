/* The results of `tally stat`: a count for each event and CPU or thread, over one or more runs. */
#pragma once

#include "libevents/counter.h"

#include <glib.h>

/* The mean and spread of a figure that was measured `times` times. */
typedef struct {
	unsigned times;
	double mean, least, most;
	double squares; /* the sum of the squared distances from the mean */
} Spread;

void spread_add(Spread *spread, double value);
/* The sample standard deviation; NAN for fewer than two values. */
double spread_deviation(const Spread *spread);

typedef struct {
	size_t index; /* in the list of events */
	const TallyEventInfo *event;
	bool user_only; /* it had to leave the kernel out */
	int place;	/* a CPU or a thread, when counts are split */
	const char *comm;
} CountKey;

typedef struct {
	CountKey key;
	Spread value; /* scaled, in the event's unit; not measured when the counter never ran */
	unsigned runs;
	uint64_t scaled, raw, enabled, running; /* sums over the runs */
} Count;

typedef struct {
	GTree *rows; /* each key is a Count, in order of place and then of event */
	Spread elapsed, user_time, system_time; /* ns; the last two only for a command */
} Counts;

Counts *counts_new(void);
void counts_free(Counts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counts, counts_free)

/* Adds one run's or one interval's count. `before` may be NULL. */
void counts_add(Counts *counts, const CountKey *key, const TallyReading *before,
		const TallyReading *after);

/* The Count of each row, in order. */
GPtrArray *counts_rows(const Counts *counts);
/* NULL when there is none. */
const Count *counts_find(const Counts *counts, size_t index, int place);
