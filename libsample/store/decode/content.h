/* The chunks of one file in memory, and the tables and rows that they decode to. */
#pragma once

#include "libsample/store/reader.h"

typedef struct Content Content;

/* Finds and checks the chunks. `header` must outlive it. */
Content *content_new(GBytes *file, uint32_t salt, const Header *header);
void content_free(Content *content);

TimeRange content_span(const Content *content);
/* In bytes, without a last chunk that is not whole. */
uint64_t content_size(const Content *content);
/* The type of a chunk that must be understood and is not, or 0. */
unsigned content_unknown_type(const Content *content);
/* Whether it has its end chunk. */
bool content_is_closed(const Content *content);
/* Counts the damage that has been met so far. Decoding may find more. */
size_t content_damaged_chunks(const Content *content);
/* A copy of the file without any torn last chunk, and with an end chunk. */
GBytes *content_closed_copy(const Content *content, uint32_t salt);

/* `step` is as for reader_set_step(). */
const Tables *content_load(Content *content, TimeRange range, ReadDetail detail, uint64_t step);
/* `rest` is the file from content_size() on. */
const Tables *content_resume(Content *content, GBytes *rest, uint32_t salt);
const StoredRow *content_next_rows(Content *content, size_t *count);
const GArray *content_vitals(const Content *content);
const GArray *content_log(const Content *content);
