/*
 * The frames of one file and their functions. A frame gets a number when it is first seen, from 1.
 * It gets its function, and the id that the file knows it by, when its chunk is written.
 */
#pragma once

#include "libsample/store/encode/catalog.h"
#include "libsample/store/encode/frame_codes.h"
#include "libsample/store/writer.h"

typedef struct FrameTable FrameTable;

FrameTable *frame_table_new(Catalog *catalog);
void frame_table_free(FrameTable *table);

/* Fills `numbers` from the outermost frame to the leaf. */
void frame_table_number(FrameTable *table, const Frame *frames, size_t depth, uint32_t *numbers);
/* Finds the functions of the new frames, and defines both. */
void frame_table_put(FrameTable *table, Packer *packer, const WriterOptions *options);

/* By number, for the frames before the last frame_table_put(). */
const FrameCodes *frame_table_codes(const FrameTable *table);
bool frame_table_is_full(const FrameTable *table);
