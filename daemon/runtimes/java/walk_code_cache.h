/* Finds the blob of generated code that an address lies in. */
#pragma once

#include "daemon/runtimes/java/walk_state.h"

enum {
	/* A segment's byte in the map says how many to go back, towards the start of its block. */
	JAVA_FREE_SEGMENT = 0xff,
	JAVA_MAX_HOPS = 128,
};

TRACER_INLINE bool java_is_interpreter(const JavaWalk *walk, uint64_t address)
{
	return address - walk->interpreter_start < walk->interpreter_size;
}

/* JAVA_MAX_HEAPS if the address is outside the code cache. */
TRACER_FUNCTION int java_heap_of(JavaWalk *walk, uint64_t address)
{
	for (int i = 0; walk && i < JAVA_MAX_HEAPS; i++)
		if (address - walk->heaps[i].start < walk->heaps[i].size)
			return i;
	return JAVA_MAX_HEAPS;
}

TRACER_INLINE bool java_is_code(JavaWalk *walk, uint64_t address)
{
	return java_heap_of(walk, address) != JAVA_MAX_HEAPS;
}

TRACER_INLINE bool java_block_is_used(Tracer *tracer, const JavaLayout *layout, uint64_t blob)
{
	return (uint8_t)tracer_word(tracer, blob - layout->block_size + layout->block_is_used) == 1;
}

/* Sets `walk->blob` to the blob that holds `address`, and reads its header. */
TRACER_FUNCTION int java_find_blob(Tracer *tracer, JavaWalk *walk, uint64_t address)
{
	if (!tracer || !walk)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	const JavaHeap *heap =
		&walk->heaps[at_most(java_heap_of(walk, address), JAVA_MAX_HEAPS - 1)];
	if (address - heap->start >= heap->size)
		return false;
	uint64_t segment = (address - heap->start) >> heap->segment_bits % 64;
	uint8_t *back = (uint8_t *)tracer->words;
	for (int hops = 0;; hops++) {
		if (hops == JAVA_MAX_HOPS ||
		    !tracer_read(tracer, back, 1, heap->segment_map + segment) ||
		    *back == JAVA_FREE_SEGMENT)
			return false;
		if (!*back)
			break;
		segment -= *back;
	}
	walk->blob = heap->start + (segment << heap->segment_bits % 64) + layout->block_size;
	return java_block_is_used(tracer, layout, walk->blob) &&
	       java_read_object(tracer, &walk->header, layout->blob_read, walk->blob);
}

TRACER_INLINE uint64_t java_blob_name(const JavaWalk *walk)
{
	return java_word(&walk->header, walk->target.layout.blob_name);
}

TRACER_INLINE uint64_t java_blob_frame_size(const JavaWalk *walk)
{
	return 8 * (uint64_t)java_int(&walk->header, walk->target.layout.blob_frame_words);
}

TRACER_INLINE void java_find_heap(Tracer *tracer, const JavaLayout *layout, JavaHeap *heap,
				  uint64_t address)
{
	heap->start = tracer_word(tracer, address + layout->heap_start);
	heap->size = tracer_word(tracer, address + layout->heap_end) - heap->start;
	heap->segment_map = tracer_word(tracer, address + layout->heap_segment_map);
	heap->segment_bits = (uint8_t)tracer_word(tracer, address + layout->heap_segment_bits);
}

/* Reads where the JVM of `walk->target` has its code. False until it can run Java. */
TRACER_FUNCTION int java_find_code_cache(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return false;
	const JavaTarget *target = &walk->target;
	const JavaLayout *layout = &target->layout;
	walk->interpreter_queue = tracer_word(tracer, target->interpreter);
	walk->interpreter_start =
		tracer_word(tracer, walk->interpreter_queue + layout->queue_start);
	walk->call_stub_return = tracer_word(tracer, target->call_stub_return);

	uint64_t items = target->heaps, count = 1;
	if (layout->list_items) {
		uint64_t list = tracer_word(tracer, target->heaps);
		items = tracer_word(tracer, list + layout->list_items);
		count = (uint32_t)tracer_word(tracer, list + layout->list_length);
	}
	for (uint64_t i = 0; i < JAVA_MAX_HEAPS; i++) {
		walk->heaps[i].size = 0;
		if (i < count)
			java_find_heap(tracer, layout, &walk->heaps[i],
				       tracer_word(tracer, items + 8 * i));
	}
	if (!walk->call_stub_return || !java_find_blob(tracer, walk, walk->interpreter_start))
		return false;
	walk->interpreter_name = java_blob_name(walk);
	return true;
}
