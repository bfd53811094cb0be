#include "libsample/store/decode/row_choice.h"

static bool holds(TimeRange range, int64_t time)
{
	return range.start <= time && time < range.end;
}

bool totals_serve(TimeRange span, TimeRange range, ReadDetail detail)
{
	return !(detail & ~READ_LEAVES) && range.start <= span.start && span.end <= range.end;
}

bool series_serves(const SummaryInfo *summary, ReadDetail detail, uint64_t step)
{
	return summary->level &&
	       (!detail || (detail == READ_TIMES && step && step % summary->step == 0));
}

bool row_choice_takes_chunk(const RowChoice *choice, const Chunk *chunk)
{
	if (choice->totals)
		return chunk->type == CHUNK_TOTALS;
	if (chunk->type == CHUNK_SERIES)
		return choice->series.start < choice->series.end;
	/* With no detail, totals_serve() only asks whether the series covers the whole chunk. */
	bool replaced = choice->series.start < choice->series.end &&
			totals_serve(chunk->span, choice->series, 0);
	return chunk->type == CHUNK_ROWS && !replaced && span_overlaps(chunk->span, choice->range);
}

static bool is_chosen(const RowChoice *choice, ChunkType type, const StoredRow *row)
{
	if (row->is_arc && !(choice->detail & READ_ARCS))
		return false;
	return type == CHUNK_TOTALS || (holds(choice->range, row->time) &&
					holds(choice->series, row->time) == (type == CHUNK_SERIES));
}

static const ImageInfo *image_at(const Decoder *decoder, uint32_t node)
{
	uint32_t frame = g_array_index(decoder->nodes, StoredNode, node).frame;
	return &g_array_index(decoder->images, ImageInfo,
			      g_array_index(decoder->frames, StoredFrame, frame).image);
}

/* The node that the totals by leaf count a stack under. */
static uint32_t charged_node(const Decoder *decoder, uint32_t leaf)
{
	const StoredNode *nodes = &g_array_index(decoder->nodes, StoredNode, 0);
	uint32_t outside = leaf;
	while (outside != ROOT_NODE && image_at(decoder, outside)->holds_runtime)
		outside = nodes[outside].parent;
	for (uint32_t node = outside; outside != leaf && node != ROOT_NODE;
	     node = nodes[node].parent)
		if (image_at(decoder, node)->kind == IMAGE_RUNTIME)
			return outside;
	return leaf;
}

static uint32_t node_of_stack(const Decoder *decoder, uint32_t id)
{
	const GArray *stacks = decoder->node_of_stack;
	return id < stacks->len ? g_array_index(stacks, uint32_t, id) : 0;
}

static void resolve(const Decoder *decoder, ReadDetail detail, ChunkType type, StoredRow *row)
{
	uint32_t id = row->node;
	row->thread = known_id(decoder->threads, row->thread);
	row->waker = known_id(decoder->threads, row->waker);
	row->waker_node = row->waker_node ? node_of_stack(decoder, row->waker_node) : ROOT_NODE;
	if (type == CHUNK_ROWS) {
		row->node = node_of_stack(decoder, id);
		uint32_t node = detail & (READ_STACKS | READ_ARCS)
					? row->node
					: charged_node(decoder, row->node);
		row->frame = g_array_index(decoder->nodes, StoredNode, node).frame;
	} else {
		row->frame = known_id(decoder->frames, id);
		row->node = id ? 0 : ROOT_NODE;
	}
}

static bool lies_in(TimeRange span, const StoredRow *row, uint64_t resolution)
{
	if (!row->time)
		return !row->more_slots;
	return holds(span, row->time) &&
	       (!row->more_slots ||
		row->more_slots <= ((uint64_t)span.end - (uint64_t)row->time - 1) / resolution);
}

/*
 * Splits a row of several slots where the chosen ranges start and end. The row keeps its first
 * part, and the other parts are appended to `rows`.
 */
static void cut_at_edges(const RowChoice *choice, uint64_t resolution, GArray *rows, size_t index)
{
	const int64_t edges[] = { choice->range.start, choice->range.end, choice->series.start,
				  choice->series.end };
	for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
		StoredRow *row = &g_array_index(rows, StoredRow, index), rest = *row;
		if (row_take_part(&rest, edges[i], resolution, row))
			g_array_append_val(rows, rest);
	}
}

bool row_choice_apply(const RowChoice *choice, const Decoder *decoder, ChunkType type,
		      TimeRange span, GArray *rows)
{
	size_t kept = 0;
	bool sound = true;
	for (size_t i = 0; i < rows->len; i++) {
		StoredRow *row = &g_array_index(rows, StoredRow, i);
		/* A summary's first step may have begun before the summary did. */
		if (type == CHUNK_SERIES)
			row->time = MAX(row->time, span.start);
		if (row->counter >= decoder->header->counter_count ||
		    !lies_in(span, row, decoder->header->resolution)) {
			sound = false;
			continue;
		}
		if (row->more_slots) {
			cut_at_edges(choice, decoder->header->resolution, rows, i);
			row = &g_array_index(rows, StoredRow, i);
		}
		if (is_chosen(choice, type, row)) {
			resolve(decoder, choice->detail, type, row);
			g_array_index(rows, StoredRow, kept++) = *row;
		}
	}
	g_array_set_size(rows, kept);
	return sound;
}
