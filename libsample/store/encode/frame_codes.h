/*
 * Defines the frames of one file, and remembers the function and rank by which its stacks refer to
 * each.
 */
#pragma once

#include "libsample/store/format/columns.h"

typedef struct {
	uint32_t id;
	/* Frames in no known function share one of size 0, for each image and UnnamedReason. */
	uint32_t function;
	uint32_t rank : 31; /* among the function's frames with the same `exact` */
	uint32_t exact : 1; /* it is not a return address */
} FrameCode;

typedef struct {
	GArray *codes;	/* FrameCode, by the caller's number for the frame. Entry 0 is zeroed */
	GArray *counts; /* of each function's frames */
	uint32_t next_id;
	uint32_t last_function; /* of the open segment */
} FrameCodes;

FrameCodes frame_codes_start(void);
void frame_codes_clear(FrameCodes *frames);

/* Starts a segment that defines the next `count` numbers. */
void frame_codes_begin(FrameCodes *frames, Columns *out, size_t count, size_t late_name_count);
/*
 * Call it in ascending order of `function`; the numbers may come in any order. `offset` is from the
 * function's start.
 */
void frame_codes_define(FrameCodes *frames, Columns *out, uint32_t number, uint32_t function,
			uint64_t offset, bool is_return);

static inline const FrameCode *frame_code(const FrameCodes *frames, uint32_t number)
{
	return &g_array_index(frames->codes, FrameCode, number);
}
