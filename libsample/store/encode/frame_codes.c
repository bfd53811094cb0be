#include "libsample/store/encode/frame_codes.h"

/* How many frames a function has, of those that are return addresses and of the exact ones. */
typedef struct {
	uint32_t by_exactness[2];
} FrameCounts;

FrameCodes frame_codes_start(void)
{
	return (FrameCodes){
		.codes = g_array_set_size(g_array_new(false, true, sizeof(FrameCode)), 1),
		.counts = g_array_new(false, true, sizeof(FrameCounts)),
	};
}

void frame_codes_clear(FrameCodes *frames)
{
	g_array_unref(frames->codes);
	g_array_unref(frames->counts);
}

void frame_codes_begin(FrameCodes *frames, Columns *out, size_t count, size_t late_name_count)
{
	frames->next_id = frames->codes->len;
	frames->last_function = 0;
	g_array_set_size(frames->codes, frames->next_id + count);
	put_number(out, HEADS, frames->next_id);
	put_number(out, HEADS, count);
	put_number(out, HEADS, late_name_count);
}

void frame_codes_define(FrameCodes *frames, Columns *out, uint32_t number, uint32_t function,
			uint64_t offset, bool is_return)
{
	put_number(out, FRAME_FUNCTIONS, (function - frames->last_function) << 1 | is_return);
	put_number(out, FRAME_OFFSETS, offset);
	frames->last_function = function;

	if (function >= frames->counts->len)
		g_array_set_size(frames->counts, function + 1);
	FrameCounts *counts = &g_array_index(frames->counts, FrameCounts, function);
	g_array_index(frames->codes, FrameCode, number) = (FrameCode){
		.id = frames->next_id++,
		.function = function,
		.rank = counts->by_exactness[!is_return]++,
		.exact = !is_return,
	};
}
