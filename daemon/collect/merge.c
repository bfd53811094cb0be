#include "daemon/collect/merge.h"

#include <glib.h>

/* Positions in 64-bit words. Other records end in pid and tid, time, CPU and identifier. */
enum {
	SAMPLE_ID = 1,
	SAMPLE_TIME = 4,
	STAMP_ID_FROM_END = 1,
	STAMP_TIME_FROM_END = 3,
	SHORTEST_RECORD = 5,
};

typedef struct {
	uint64_t time;
	const struct perf_event_header *record;
	void *queue;
	const void *tag;
} Input;

struct Merge {
	const QueueKind *kind;
	GArray *inputs; /* while draining, those that have records due come first, as a heap */
};

Merge *merge_new(const QueueKind *kind)
{
	Merge *merge = g_new(Merge, 1);
	*merge = (Merge){ kind, g_array_new(FALSE, FALSE, sizeof(Input)) };
	return merge;
}

void merge_free(Merge *merge)
{
	g_array_unref(merge->inputs);
	g_free(merge);
}

void merge_add(Merge *merge, void *queue, const void *tag)
{
	g_array_append_vals(merge->inputs, &(Input){ .queue = queue, .tag = tag }, 1);
}

static uint64_t field(const struct perf_event_header *record, size_t in_sample, size_t from_end)
{
	size_t words = record->size / sizeof(uint64_t);
	if (words < SHORTEST_RECORD)
		return 0;
	return ((const uint64_t *)
			record)[record->type == PERF_RECORD_SAMPLE ? in_sample : words - from_end];
}

static void refill(const Merge *merge, Input *input)
{
	input->record = merge->kind->peek(input->queue);
	input->time =
		input->record ? field(input->record, SAMPLE_TIME, STAMP_TIME_FROM_END) : UINT64_MAX;
}

static void swap(Input *a, Input *b)
{
	Input held = *a;
	*a = *b;
	*b = held;
}

static void sift_down(Input *heap, size_t count, size_t index)
{
	for (size_t child; (child = 2 * index + 1) < count; index = child) {
		if (child + 1 < count && heap[child + 1].time < heap[child].time)
			child++;
		if (heap[index].time <= heap[child].time)
			break;
		swap(&heap[index], &heap[child]);
	}
}

void merge_drain(Merge *merge, uint64_t time, MergeSink *sink, void *context)
{
	Input *heap = (Input *)merge->inputs->data;
	size_t count = 0;
	for (guint i = 0; i < merge->inputs->len; i++) {
		refill(merge, &heap[i]);
		if (heap[i].time < time)
			swap(&heap[count++], &heap[i]);
	}
	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);

	while (count) {
		sink(context, heap->tag, field(heap->record, SAMPLE_ID, STAMP_ID_FROM_END),
		     heap->record);
		merge->kind->consume(heap->queue);
		refill(merge, heap);
		if (heap->time >= time)
			swap(heap, &heap[--count]);
		sift_down(heap, count, 0);
	}
}
