#include "libsample/image/code_history.h"

enum {
	GROWTH = 1024,
	MAX_STEPS = 1 << 14,
};

void code_history_add(CodeHistory *history, uint64_t start, uint64_t size, uint64_t time,
		      uint64_t record)
{
	size_t number = history->index.count;
	history->overflowed |= number == CODE_HISTORY_MAX_COUNT;
	if (history->overflowed || size == 0 || size > RANGE_MAX_SIZE || start + size < start)
		return;
	if (number % GROWTH == 0)
		history->pieces = g_renew(CodePiece, history->pieces, number + GROWTH);
	history->pieces[number] = (CodePiece){ .time = time, .record = record };
	history->largest = MAX(history->largest, size);
	range_index_add(&history->index, (Range){ start, size, 0, number });
}

void code_history_clear(CodeHistory *history)
{
	range_index_clear(&history->index);
	g_free(history->pieces);
	*history = (CodeHistory){ 0 };
}

size_t code_history_memory(const CodeHistory *history)
{
	return range_index_memory(&history->index) + history->index.count * sizeof(CodePiece);
}

static void insert_layer(CodeLayers *layers, CodePiece *piece)
{
	size_t place = layers->count++;
	for (; place && layers->pieces[place - 1] > piece; place--)
		layers->pieces[place] = layers->pieces[place - 1];
	layers->pieces[place] = piece;
}

bool code_history_find(CodeHistory *history, uint64_t address, CodeLayers *layers)
{
	RangeIndex *index = &history->index;
	if (history->overflowed)
		return false;
	if (history->sorted_count != index->count)
		range_index_sort(index);
	history->sorted_count = index->count;

	size_t rank = range_index_rank(index, address);
	layers->count = layers->start = 0;
	layers->end = rank < index->count ? index->ranges[rank].start : UINT64_MAX;
	for (size_t back = 1; back <= MIN(rank, MAX_STEPS); back++) {
		const Range *range = &index->ranges[rank - back];
		uint64_t end = range->start + range->size;
		layers->start = MAX(layers->start, end <= address ? end : range->start);
		if (address - range->start >= history->largest)
			break;
		if (end <= address)
			continue;
		if (layers->count == CODE_HISTORY_MAX_LAYERS)
			return false;
		layers->end = MIN(layers->end, end);
		insert_layer(layers, &history->pieces[range->value]);
	}
	return layers->count > 0;
}
