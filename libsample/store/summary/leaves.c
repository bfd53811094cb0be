#include "libsample/store/summary/leaves.h"

#include "libsample/store/format/radix.h"
#include "libsample/store/format/rows.h"

enum {
	MAX_LEAVES = 80000,
	MAX_UNMERGED = 24000,
	SEGMENT_ROWS = 16384,
};

typedef struct {
	uint64_t place;
	uint64_t count, weight;
	uint32_t function, label;
	uint8_t counter, wait, cut;
	bool estimated;
} Leaf;

Leaves leaves_start(GRand *random)
{
	return (Leaves){ g_array_new(false, false, sizeof(Leaf)), .random = random };
}

void leaves_clear(Leaves *leaves)
{
	g_array_unref(leaves->leaves);
}

static uint64_t by_place(const void *element)
{
	const Leaf *leaf = element;
	return leaf->place << 1 | leaf->estimated;
}

static uint64_t by_function(const void *leaf)
{
	return ((const Leaf *)leaf)->function;
}

static uint64_t by_origin(const void *element)
{
	const Leaf *leaf = element;
	return (uint64_t)leaf->label << 24 | leaf->counter << 16 | leaf->wait << 8 | leaf->cut;
}

static bool in_one_function(const Leaf *a, const Leaf *b)
{
	return a->function == b->function && by_origin(a) == by_origin(b);
}

static void absorb(Leaves *leaves, Leaf *into, const Leaf *leaf)
{
	into->count += leaf->count;
	into->weight += leaf->weight;
	if (into->place == leaf->place && into->estimated == leaf->estimated)
		return;
	if (g_rand_double(leaves->random) * (double)into->weight < (double)leaf->weight)
		into->place = leaf->place;
	into->estimated = leaves->addresses_estimated = true;
}

/* Joins sorted leaves that are the same, or are of one function and have under `rare` samples. */
static void join(Leaves *leaves, uint64_t rare)
{
	Leaf *start = (Leaf *)leaves->leaves->data, *kept = start, *last_rare = NULL;
	for (const Leaf *leaf = start; leaf < start + leaves->leaves->len; leaf++) {
		if (kept > start && in_one_function(kept - 1, leaf) &&
		    kept[-1].place == leaf->place && kept[-1].estimated == leaf->estimated) {
			absorb(leaves, kept - 1, leaf);
		} else if (last_rare && MAX(last_rare->count, leaf->count) < rare &&
			   in_one_function(last_rare, leaf)) {
			absorb(leaves, last_rare, leaf);
		} else {
			last_rare = leaf->count < rare ? kept : last_rare;
			*kept++ = *leaf;
		}
	}
	leaves->merged = kept - start;
	g_array_set_size(leaves->leaves, leaves->merged);
}

static void merge(Leaves *leaves)
{
	static SortKey *const keys[] = { by_place, by_function, by_origin };
	if (!leaves->leaves->len)
		return;
	radix_sort(leaves->leaves->data, leaves->leaves->len, sizeof(Leaf), keys,
		   G_N_ELEMENTS(keys));
	join(leaves, 0);
	for (uint64_t rare = 2; rare && leaves->merged > MAX_LEAVES; rare *= 2)
		join(leaves, rare);
}

bool leaves_add(Leaves *leaves, const StoredRow *row, uint32_t label, FrameKey frame)
{
	Leaf leaf = { frame.place,  row->count, row->weight, frame.function, label,
		      row->counter, row->wait,	row->cut,    row->estimated };
	g_array_append_val(leaves->leaves, leaf);
	leaves->addresses_estimated |= row->estimated;
	if (leaves->leaves->len > leaves->merged + MAX_UNMERGED)
		merge(leaves);
	return leaves->merged <= MAX_LEAVES;
}

static uint32_t frame_of(Renumbering *ids, const Leaf *leaf)
{
	return leaf->function ? renumbering_frame(ids, (FrameKey){ leaf->place, leaf->function })
			      : 0;
}

void leaves_put(Leaves *leaves, Renumbering *ids, Packer *packer)
{
	merge(leaves);
	for (size_t i = 0; i < leaves->merged; i++)
		frame_of(ids, &g_array_index(leaves->leaves, Leaf, i));
	const FrameCodes *frames = renumbering_put_frames(ids);

	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(StoredRow));
	Columns out = { 0 };
	size_t done = 0;
	do {
		for (g_array_set_size(rows, 0); done < leaves->merged && rows->len < SEGMENT_ROWS;
		     done++) {
			const Leaf *leaf = &g_array_index(leaves->leaves, Leaf, done);
			StoredRow row = { 0,
					  leaf->count,
					  leaf->weight,
					  leaf->label,
					  UNKNOWN_ID,
					  frame_code(frames, frame_of(ids, leaf))->id,
					  .counter = leaf->counter,
					  .wait = leaf->wait,
					  .cut = leaf->cut,
					  .estimated = leaf->estimated };
			g_array_append_val(rows, row);
		}
		rows_merge(rows);
		rows_put(&out, rows, 1, UINT32_MAX);
	} while (done < leaves->merged);
	packer_put(packer, CHUNK_TOTALS, NO_SPAN, &out);
}
