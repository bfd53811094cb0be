#include "libsample/store/summary/subsample.h"

#include "libsample/store/format/rows.h"

enum {
	MAX_DRAWN = MAX_SEGMENT_ROWS / 2,
	MAX_WIDTH = 1 << 16,
};

static bool draw(Strata *strata, Reader *reader, GArray *drawn)
{
	size_t count;
	for (const StoredRow *rows;
	     drawn->len <= MAX_DRAWN && (rows = reader_next_rows(reader, &count));)
		for (size_t i = 0; i < count; i++)
			strata_draw(strata, &rows[i], 1, drawn);
	strata_end_cells(strata, drawn);
	return drawn->len <= MAX_DRAWN;
}

/*
 * Fills the end of `frames` with a stack, outermost frame first. Returns a pointer to that frame.
 */
static uint32_t *frames_of(const Tables *tables, uint32_t node, uint32_t frames[STACK_MAX_DEPTH])
{
	uint32_t *frame = frames + STACK_MAX_DEPTH;
	for (; node != ROOT_NODE && frame > frames; node = tables->nodes[node].parent)
		*--frame = tables->nodes[node].frame;
	return frame;
}

/* Marks the frames that the rows use, and returns how many nodes of the tree they use. */
static size_t mark_frames(const Tables *tables, const GArray *rows, uint32_t *marks)
{
	g_autofree bool *seen = g_new0(bool, tables->node_count);
	memset(marks, 0, tables->frame_count * sizeof *marks);
	seen[ROOT_NODE] = true;
	size_t count = 0;
	for (size_t i = 0; i < 2 * rows->len; i++) {
		const StoredRow *row = &g_array_index(rows, StoredRow, i / 2);
		for (uint32_t node = i % 2 ? row->waker_node : row->node; !seen[node];
		     node = tables->nodes[node].parent) {
			seen[node] = true;
			marks[tables->nodes[node].frame] = 1;
			count++;
		}
	}
	return count;
}

static GArray *draw_again(Strata *strata, GArray *rows, double width)
{
	GArray *fewer = g_array_new(false, false, sizeof(StoredRow));
	for (size_t i = 0; i < rows->len; i++)
		strata_draw(strata, &g_array_index(rows, StoredRow, i), width, fewer);
	strata_end_cells(strata, fewer);
	g_array_unref(rows);
	return fewer;
}

/* `numbers` has the new file's number of each frame. */
static uint32_t intern(Subsample *subsample, const Tables *tables, uint32_t node,
		       const uint32_t *numbers)
{
	uint32_t stack[STACK_MAX_DEPTH];
	uint32_t *outermost = frames_of(tables, node, stack);
	size_t depth = stack + STACK_MAX_DEPTH - outermost;
	for (size_t level = 0; level < depth; level++)
		outermost[level] = numbers[outermost[level]];
	return stack_tree_intern(subsample->stacks, outermost, depth);
}

static void put_rows(Subsample *subsample, const Tables *tables, GArray *rows,
		     const uint32_t *numbers, uint64_t resolution)
{
	rows_group(rows);
	uint32_t first_new =
		stack_tree_begin(subsample->stacks, renumbering_put_frames(subsample->ids));
	for (size_t i = 0; i < rows->len; i++) {
		StoredRow *row = &g_array_index(rows, StoredRow, i);
		row->node = intern(subsample, tables, row->node, numbers);
		subsample->kept += row->estimated ? 1 : row->count;
		if (row->estimated)
			subsample->variances[row->counter] +=
				MAX((double)row->weight * (double)row->weight, 1);
	}
	for (size_t i = 0; i < rows->len; i++) {
		StoredRow *row = &g_array_index(rows, StoredRow, i);
		row->waker_node =
			row->waker ? intern(subsample, tables, row->waker_node, numbers) : 0;
	}
	rows_merge(rows);
	Columns out = { 0 };
	TimeRange span = rows_put(&out, rows, resolution, first_new);
	stack_tree_put(subsample->stacks, subsample->packer, span);
	packer_put(subsample->packer, CHUNK_ROWS, span, &out);
}

bool subsample_add(Subsample *subsample, Reader *reader, const Tables *tables, size_t node_limit)
{
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(StoredRow));
	strata_begin(subsample->strata, tables);
	if (!draw(subsample->strata, reader, rows))
		return false;
	g_autofree uint32_t *numbers = g_new(uint32_t, tables->frame_count);
	for (unsigned width = 2; mark_frames(tables, rows, numbers) > node_limit; width *= 2) {
		if (width > MAX_WIDTH)
			return false;
		rows = draw_again(subsample->strata, rows, width);
	}

	Renumbering *ids = subsample->ids;
	renumbering_begin(ids, tables);
	for (size_t i = 0; i < rows->len; i++) {
		StoredRow *row = &g_array_index(rows, StoredRow, i);
		row->thread = renumbering_thread(ids, row->thread);
		row->waker = row->waker ? renumbering_thread(ids, row->waker) : NO_WAKER;
	}
	for (size_t frame = 0; frame < tables->frame_count; frame++)
		if (numbers[frame])
			numbers[frame] = renumbering_frame(ids, renumbering_key(ids, frame));
	renumbering_end(ids);
	if (rows->len)
		put_rows(subsample, tables, rows, numbers, reader_header(reader)->resolution);
	return true;
}
