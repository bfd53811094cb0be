#include "tools/query/files/subsampler.h"

/* A long wait fills a cell as the CPU samples of that much time would. */
#define NS_PER_SAMPLE 20e6

typedef struct {
	double size;
	uint64_t count, weight;
	size_t row_count;
	StoredRow drawn;
} Cell;

struct Subsampler {
	double cell_size;
	GRand *random;
	size_t counter_count;
	Cell cells[]; /* the open one of each counter */
};

Subsampler *subsampler_new(const Header *header, double samples_per_cell)
{
	Subsampler *self = g_malloc0(sizeof *self + header->counter_count * sizeof(Cell));
	self->cell_size = samples_per_cell;
	self->random = g_rand_new_with_seed_array((guint32[]){ header->run, header->sequence }, 2);
	self->counter_count = header->counter_count;
	return self;
}

void subsampler_free(Subsampler *self)
{
	g_rand_free(self->random);
	g_free(self);
}

static StoredRow close_cell(Subsampler *self, Cell *cell)
{
	StoredRow row = cell->drawn;
	/* Rounding at random keeps the count unbiased. */
	double scaled = (double)row.count * ((double)cell->weight / (double)MAX(row.weight, 1));
	row.count = row.weight ? MIN(scaled + g_rand_double(self->random), 0x1p63) : cell->count;
	row.weight = cell->weight;
	row.estimated |= cell->row_count > 1;
	*cell = (Cell){ 0 };
	return row;
}

bool subsampler_add(Subsampler *self, StoredRow *row)
{
	double size = (double)MAX(row->count, 1);
	if (row->wait != WAIT_NONE)
		size = MAX(size, (double)row->weight / NS_PER_SAMPLE);
	if (size >= self->cell_size || row->is_arc)
		return true;

	Cell *cell = &self->cells[row->counter];
	cell->size += size;
	cell->count += row->count;
	cell->weight += row->weight;
	if (!cell->row_count++ ||
	    g_rand_double(self->random) * (double)cell->weight < (double)row->weight)
		cell->drawn = *row;
	if (cell->size < self->cell_size)
		return false;
	*row = close_cell(self, cell);
	return true;
}

bool subsampler_finish_cell(Subsampler *self, StoredRow *drawn)
{
	for (Cell *cell = self->cells; cell < self->cells + self->counter_count; cell++) {
		if (cell->row_count) {
			*drawn = close_cell(self, cell);
			return true;
		}
	}
	return false;
}
