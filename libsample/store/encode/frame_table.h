/*
 * The frames of one file and their functions. A frame gets a number when it is first seen, from 1.
 * It gets its function, and the id that the file knows it by, when its chunk is written.
 */
#pragma once

#include "libsample/store/encode/catalog.h"
#include "libsample/store/writer.h"

typedef struct FrameTable FrameTable;

/* How the file spells a frame. */
typedef struct {
	uint32_t id;
	uint32_t function;  /* an image's frames with none share one of size 0 for each reason */
	uint32_t rank : 31; /* among the function's frames that are as exact as this one */
	uint32_t exact : 1;
} FrameCode;

FrameTable *frame_table_new(Catalog *catalog);
void frame_table_free(FrameTable *table);

/* Fills `numbers` from the outermost frame to the leaf. */
void frame_table_number(FrameTable *table, const Frame *frames, size_t depth, uint32_t *numbers);
/* Finds the functions of the new frames, and defines both. */
void frame_table_put(FrameTable *table, Packer *packer, const WriterOptions *options);

/* By number, for the frames before the last frame_table_put(). Entry 0 is zeroed. */
const FrameCode *frame_table_codes(const FrameTable *table, size_t *count);
bool frame_table_is_full(const FrameTable *table);
