#include "libsample/store/encode/encoder.h"

#include "libsample/store/encode/frame_table.h"
#include "libsample/store/encode/stack_tree.h"

enum {
	DUE_ROWS = 16384,
	DUE_FRAMES = 480 << 10,
	/* So that one batch cannot take a small file far past its size. */
	FILE_BYTES_PER_DUE_ROW = 64,
	/* Fewer rows than this are read in no time, so totals would only take room. */
	MIN_ROWS_FOR_TOTALS = 24576,
	MAX_TOTALS = 1 << 16,
	MAX_UNMERGED_TOTALS = 8192,
};

struct Encoder {
	const WriterOptions *options;
	uint64_t resolution;
	Catalog *catalog;
	FrameTable *frames;
	StackTree *stacks;

	/*
	 * Until the batch is written, three fields of each row refer to `numbers`:
	 *
	 * `node` is where the row's frame numbers start, and `frame` is how many there are. One
	 * more number follows them: that of the frame which the totals charge. `waker_node` is 0,
	 * or where the waker's numbers start; their count comes just before them.
	 *
	 * Stacks are interned only later, in the rows' final order. That makes the ids of new
	 * stacks consecutive, and puts similar stacks side by side.
	 */
	GArray *batch;
	GArray *numbers;

	GArray *totals; /* StoredRow, merged as far as `merged_totals` */
	size_t merged_totals;
	bool totals_given_up;
	uint64_t row_count;
};

Encoder *encoder_new(const WriterOptions *options, uint64_t resolution)
{
	Encoder *encoder = g_new(Encoder, 1);
	Catalog *catalog = catalog_new();
	*encoder = (Encoder){
		.options = options,
		.resolution = resolution,
		.catalog = catalog,
		.frames = frame_table_new(catalog),
		.stacks = stack_tree_new(),
		.batch = g_array_new(false, false, sizeof(StoredRow)),
		.numbers = g_array_new(false, false, sizeof(uint32_t)),
		.totals = g_array_new(false, false, sizeof(StoredRow)),
	};
	return encoder;
}

void encoder_free(Encoder *encoder)
{
	stack_tree_free(encoder->stacks);
	frame_table_free(encoder->frames);
	catalog_free(encoder->catalog);
	g_array_unref(encoder->batch);
	g_array_unref(encoder->numbers);
	g_array_unref(encoder->totals);
	g_free(encoder);
}

/* How far from the leaf the frame is that the totals count a stack under. */
static size_t charged_level(const Frame *frames, size_t depth)
{
	size_t outside = 0;
	while (outside < depth && frames[outside].image->info.holds_runtime)
		outside++;
	for (size_t level = outside; outside && level < depth; level++)
		if (frames[level].image->info.kind == IMAGE_RUNTIME)
			return outside;
	return 0;
}

static uint32_t number_waker_frames(Encoder *encoder, const Sample *sample)
{
	uint32_t depth = MIN(sample->waker_depth, STACK_MAX_DEPTH);
	if (!depth)
		return 0;
	uint32_t start = g_array_append_val(encoder->numbers, depth)->len;
	g_array_set_size(encoder->numbers, start + depth);
	frame_table_number(encoder->frames, sample->waker_frames, depth,
			   &g_array_index(encoder->numbers, uint32_t, start));
	return start;
}

/* A wait takes up to three rows: the end of a slot, whole slots, and the start of another. */
static void add_rows(Encoder *encoder, StoredRow *row, uint64_t duration)
{
	uint64_t resolution = encoder->resolution, skipped = (uint64_t)row->time % resolution;
	row->time -= (int64_t)skipped;
	for (; skipped + duration > resolution; skipped = 0) {
		uint64_t slots = skipped ? 1 : MIN(duration / resolution, UINT32_MAX);
		uint64_t length = slots * resolution - skipped;
		row->more_slots = slots - 1;
		if (length == duration)
			break;
		StoredRow part = *row;
		part.count = 0;
		part.weight = (unsigned __int128)row->weight * length / duration;
		g_array_append_val(encoder->batch, part);
		row->time += (int64_t)(slots * resolution);
		row->weight -= part.weight;
		row->more_slots = 0;
		duration -= length;
	}
	g_array_append_vals(encoder->batch, row, 1);
}

void encoder_add(Encoder *encoder, const Sample *sample, int64_t time, bool is_arc)
{
	size_t depth = MIN(sample->depth, STACK_MAX_DEPTH);
	StoredRow row = {
		.time = time,
		.count = sample->count,
		.weight = sample->weight,
		.thread = catalog_thread_id(encoder->catalog, sample->thread),
		.cpu = sample->cpu,
		.node = encoder->numbers->len,
		.frame = depth,
		.counter = sample->counter,
		.wait = sample->wait,
		.cut = depth < sample->depth ? CUT_TOO_DEEP : sample->cut,
		.estimated = sample->estimated,
		.is_arc = is_arc,
	};
	encoder->totals_given_up |= sample->estimated;
	if (depth) {
		g_array_set_size(encoder->numbers, row.node + depth + 1);
		uint32_t *numbers = &g_array_index(encoder->numbers, uint32_t, row.node);
		frame_table_number(encoder->frames, sample->frames, depth, numbers);
		numbers[depth] = numbers[depth - 1 - charged_level(sample->frames, depth)];
	}
	if (sample->wait && sample->waker) {
		row.waker = catalog_thread_id(encoder->catalog, sample->waker);
		row.waker_node = number_waker_frames(encoder, sample);
	}
	row.longest_ms = sample->wait ? sample->longest_ms : 0;
	add_rows(encoder, &row, sample->wait && time ? sample->duration : 0);
}

void encoder_add_exit(Encoder *encoder, Process *process, uint64_t time)
{
	catalog_add_exit(encoder->catalog, process, time);
}

const GArray *encoder_batch(const Encoder *encoder)
{
	return encoder->batch;
}

bool encoder_is_due(const Encoder *encoder)
{
	size_t rows = encoder->batch->len;
	return rows >= DUE_ROWS || rows * FILE_BYTES_PER_DUE_ROW >= encoder->options->file_size ||
	       encoder->numbers->len >= DUE_FRAMES || catalog_is_due(encoder->catalog);
}

bool encoder_is_full(const Encoder *encoder)
{
	return stack_tree_is_full(encoder->stacks, encoder->options->file_nodes) ||
	       frame_table_is_full(encoder->frames) || catalog_is_full(encoder->catalog);
}

/* Gives each row the ids of its stack and of the frame that the totals count it under. */
static void intern_stacks(Encoder *encoder)
{
	const FrameCodes *frames = frame_table_codes(encoder->frames);
	for (size_t i = 0; i < encoder->batch->len; i++) {
		StoredRow *row = &g_array_index(encoder->batch, StoredRow, i);
		size_t depth = row->frame;
		const uint32_t *numbers =
			depth ? &g_array_index(encoder->numbers, uint32_t, row->node) : NULL;
		row->node = stack_tree_intern(encoder->stacks, numbers, depth);
		row->frame = depth ? frame_code(frames, numbers[depth])->id : 0;
	}
}

/*
 * This must come after intern_stacks(), since the new ids of the rows' own stacks must be
 * consecutive.
 */
static void intern_waker_stacks(Encoder *encoder)
{
	for (size_t i = 0; i < encoder->batch->len; i++) {
		StoredRow *row = &g_array_index(encoder->batch, StoredRow, i);
		if (!row->waker_node)
			continue;
		const uint32_t *numbers =
			&g_array_index(encoder->numbers, uint32_t, row->waker_node);
		row->waker_node = stack_tree_intern(encoder->stacks, numbers, numbers[-1]);
	}
}

static void round_waits(GArray *rows)
{
	for (size_t i = 0; i < rows->len; i++) {
		StoredRow *row = &g_array_index(rows, StoredRow, i);
		if (!row->wait || row->more_slots)
			continue;
		uint64_t unit = 1;
		while (row->weight / unit >= 1000)
			unit *= 10;
		row->weight = (row->weight + unit / 2) / unit * unit;
	}
}

static void merge_totals(Encoder *encoder)
{
	rows_merge(encoder->totals);
	encoder->merged_totals = encoder->totals->len;
	if (encoder->merged_totals > MAX_TOTALS) {
		encoder->totals_given_up = true;
		g_array_set_size(encoder->totals, 0);
	}
}

static void add_to_totals(Encoder *encoder)
{
	encoder->row_count += encoder->batch->len;
	for (size_t i = 0; i < encoder->batch->len && !encoder->totals_given_up; i++) {
		StoredRow total = g_array_index(encoder->batch, StoredRow, i);
		if (total.is_arc)
			continue;
		total.time = 0;
		total.thread = catalog_first_alike(encoder->catalog, total.thread);
		total.cpu = UNKNOWN_ID;
		total.node = total.frame;
		total.more_slots = total.waker = total.waker_node = total.longest_ms = 0;
		g_array_append_val(encoder->totals, total);
	}
	if (encoder->totals->len > encoder->merged_totals + MAX_UNMERGED_TOTALS)
		merge_totals(encoder);
}

void encoder_put(Encoder *encoder, Packer *packer, ClockPair clock)
{
	catalog_put(encoder->catalog, packer, clock);
	frame_table_put(encoder->frames, packer, encoder->options);
	catalog_release(encoder->catalog);
	if (!encoder->batch->len)
		return;

	rows_group(encoder->batch);
	uint32_t first_new = stack_tree_begin(encoder->stacks, frame_table_codes(encoder->frames));
	intern_stacks(encoder);
	intern_waker_stacks(encoder);
	rows_merge(encoder->batch);
	if (encoder->options->rounds_waits)
		round_waits(encoder->batch);
	Columns out = { 0 };
	TimeRange span = rows_put(&out, encoder->batch, encoder->resolution, first_new);
	stack_tree_put(encoder->stacks, packer, span);
	packer_put(packer, CHUNK_ROWS, span, &out);
	add_to_totals(encoder);
}

void encoder_next_batch(Encoder *encoder)
{
	g_array_set_size(encoder->batch, 0);
	g_array_set_size(encoder->numbers, 0);
}

void encoder_put_totals(Encoder *encoder, Packer *packer)
{
	if (encoder->row_count < MIN_ROWS_FOR_TOTALS)
		return;
	merge_totals(encoder);
	if (encoder->totals_given_up || encoder->totals->len > encoder->row_count / 2)
		return;
	Columns out = { 0 };
	rows_put(&out, encoder->totals, encoder->resolution, UINT32_MAX);
	packer_put(packer, CHUNK_TOTALS, NO_SPAN, &out);
}
