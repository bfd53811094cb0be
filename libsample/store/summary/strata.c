#include "libsample/store/summary/strata.h"

#include "libsample/store/encode/id_map.h"
#include "libsample/store/header.h"

#include <xxhash.h>

enum {
	/* Beyond their shares by weight, small strata get up to a third of the draws again... */
	SPARE_DIVISOR = 3,
	/* ...which raise each towards an eighth of them. */
	FLOOR_DIVISOR = 8,
	/*
	 * A counter that is shown only on request takes none from the others, and gets a quarter.
	 */
	ON_REQUEST_DIVISOR = 4,
};

typedef struct {
	uint16_t counter;
	double size;	  /* of all its rows */
	double samples;	  /* at least as many as its rows */
	double cell_size; /* 0 to keep every row */

	/* The open cell. */
	double room; /* below 0 after a cell that ran over, which the next one makes up for */
	uint64_t filled;
	size_t row_count;
	StoredRow drawn;
} Stratum;

struct Strata {
	GRand *random;
	GArray *all;   /* Stratum, from 1 */
	IdMap numbers; /* by a hash of the cgroup, and the counter */
	const Tables *tables;
	uint32_t last_thread, last_number;
};

Strata *strata_new(GRand *random)
{
	Strata *strata = g_new(Strata, 1);
	*strata = (Strata){
		.random = random,
		.all = g_array_set_size(g_array_new(false, true, sizeof(Stratum)), 1),
		.numbers = id_map_start(),
	};
	return strata;
}

void strata_free(Strata *strata)
{
	g_array_unref(strata->all);
	id_map_clear(&strata->numbers);
	g_free(strata);
}

void strata_begin(Strata *strata, const Tables *tables)
{
	strata->tables = tables;
	strata->last_number = 0;
}

static Stratum *stratum_at(const Strata *strata, size_t number)
{
	return &g_array_index(strata->all, Stratum, number);
}

static Stratum *stratum_of(Strata *strata, const StoredRow *row)
{
	Stratum *last = stratum_at(strata, strata->last_number);
	if (strata->last_number && row->thread == strata->last_thread &&
	    row->counter == last->counter)
		return last;
	const char *cgroup = strata->tables->threads[row->thread].cgroup ?: "";
	IdSlot wanted = { XXH3_64bits(cgroup, strlen(cgroup)), row->counter, strata->all->len };
	IdSlot *slot = id_map_find(&strata->numbers, wanted.major, wanted.minor);
	strata->last_thread = row->thread;
	strata->last_number = slot->id ?: wanted.id;
	if (!slot->id) {
		id_map_fill(&strata->numbers, slot, wanted);
		g_array_append_vals(strata->all, &(Stratum){ .counter = row->counter }, 1);
	}
	return stratum_at(strata, strata->last_number);
}

/*
 * A row's chance of being drawn is in proportion to this. A row without weight still needs a
 * chance, or its count would be lost.
 */
static uint64_t size_of(const StoredRow *row)
{
	return row->weight ?: MAX(row->count, 1);
}

void strata_count(Strata *strata, const StoredRow *row)
{
	Stratum *stratum = stratum_of(strata, row);
	stratum->size += (double)size_of(row);
	stratum->samples += (double)MAX(row->count, 1);
}

/* `rates` has each counter's draws for a unit of size. */
static double draws_for(const Stratum *stratum, const double *rates, double least)
{
	return MIN(MAX(stratum->size * rates[stratum->counter], least), stratum->samples);
}

static double all_draws(const Strata *strata, const double *rates, double least)
{
	double draws = 0;
	for (size_t i = 1; i < strata->all->len; i++)
		draws += draws_for(stratum_at(strata, i), rates, least);
	return draws;
}

/* Turns each counter's size into its draws for a unit of size. Gives the draws of all. */
static double share_among_counters(const Header *header, double draws, double *rates)
{
	double shown = 0, all = 0;
	for (size_t i = 0; i < header->counter_count; i++)
		shown += rates[i] > 0 && !(header->counters[i].flags & COUNTS_ON_REQUEST);
	for (size_t i = 0; i < header->counter_count; i++) {
		if (rates[i] <= 0)
			continue;
		bool on_request = header->counters[i].flags & COUNTS_ON_REQUEST;
		double share = draws / (on_request ? ON_REQUEST_DIVISOR : shown);
		rates[i] = share / rates[i];
		all += share;
	}
	return all;
}

void strata_share_out(Strata *strata, const Header *header, size_t draws)
{
	double rates[HEADER_MAX_COUNTERS] = { 0 };
	for (size_t i = 1; i < strata->all->len; i++)
		rates[stratum_at(strata, i)->counter] += stratum_at(strata, i)->size;
	double most =
		share_among_counters(header, (double)draws, rates) + (double)draws / SPARE_DIVISOR;
	size_t least = draws / FLOOR_DIVISOR;
	while (least > 1 && all_draws(strata, rates, (double)least) > most)
		least = least * 7 / 8;
	for (size_t i = 1; i < strata->all->len; i++) {
		Stratum *stratum = stratum_at(strata, i);
		double share = draws_for(stratum, rates, (double)least);
		stratum->cell_size = share < stratum->samples ? stratum->size / share : 0;
	}
}

static void end_cell(Strata *strata, Stratum *stratum, GArray *drawn)
{
	StoredRow row = stratum->drawn;
	if (stratum->row_count > 1) {
		/* Rounding at random keeps the count unbiased. */
		uint64_t size = size_of(&row);
		uint64_t dither =
			((uint64_t)g_rand_int(strata->random) * (unsigned __int128)size) >> 32;
		row.count = ((unsigned __int128)row.count * stratum->filled + dither) / size;
		row.weight = row.weight ? stratum->filled : 0;
		row.estimated = true;
	}
	if (stratum->row_count)
		g_array_append_val(drawn, row);
	stratum->filled = stratum->row_count = 0;
}

void strata_draw(Strata *strata, const StoredRow *row, double width, GArray *drawn)
{
	Stratum *stratum = stratum_of(strata, row);
	uint64_t size = size_of(row);
	double cell_size = stratum->cell_size;
	if (width > 1)
		cell_size = width * MAX(cell_size, stratum->size / MAX(stratum->samples, 1));
	if ((double)size >= cell_size) {
		g_array_append_vals(drawn, row, 1);
		return;
	}
	if (!stratum->row_count++)
		stratum->room = MIN(stratum->room, 0) + cell_size;
	stratum->filled += size;
	stratum->room -= (double)size;
	if (stratum->row_count == 1 ||
	    g_rand_double(strata->random) * (double)stratum->filled < (double)size)
		stratum->drawn = *row;
	if (stratum->room <= 0)
		end_cell(strata, stratum, drawn);
}

void strata_end_cells(Strata *strata, GArray *drawn)
{
	for (size_t i = 1; i < strata->all->len; i++)
		end_cell(strata, stratum_at(strata, i), drawn);
}
