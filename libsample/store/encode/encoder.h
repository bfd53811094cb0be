/* Turns samples into the chunks of one file, a batch at a time. It never touches the disk. */
#pragma once

#include "libsample/store/format/rows.h"
#include "libsample/store/writer_options.h"

typedef struct Encoder Encoder;

/* `options` must outlive it. */
Encoder *encoder_new(const WriterOptions *options, uint64_t resolution);
void encoder_free(Encoder *encoder);

/* `time` is the sample's on the wall clock, or 0. */
void encoder_add(Encoder *encoder, const Sample *sample, int64_t time, bool is_arc);
void encoder_add_exit(Encoder *encoder, Process *process, uint64_t time);

/* The StoredRows of the batch so far. */
const GArray *encoder_batch(const Encoder *encoder);
/* Whether the batch is large enough to be written. */
bool encoder_is_due(const Encoder *encoder);
/* Whether it is time for another file. */
bool encoder_is_full(const Encoder *encoder);

/* Writes the batch. Its rows stay in encoder_batch() until encoder_next_batch(). */
void encoder_put(Encoder *encoder, Packer *packer, ClockPair clock);
void encoder_next_batch(Encoder *encoder);
/* Writes the file's totals, if they would save readers time. */
void encoder_put_totals(Encoder *encoder, Packer *packer);
