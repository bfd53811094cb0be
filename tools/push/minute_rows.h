/* A sample file's rows, summed by minute, as the server's table of samples takes them. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/intern_table.h"
#include "tools/push/content_ids.h"

typedef struct {
	uint64_t series; /* a hash of the file and of the thread's and the event's facts */
	uint64_t leaf, callers;
	uint32_t minute; /* since the epoch */
	uint32_t tid;
	uint64_t cpu;

	uint64_t samples, value;
	uint32_t thread;
	uint32_t callers_node;
	uint16_t counter;
	uint8_t wait;
	uint8_t cut;
} MinuteRow;

typedef struct {
	InternTable sums;	       /* of MinuteRow */
	uint64_t stored_rows;	       /* how many of the file's rows have been read */
	uint64_t samples, new_samples; /* of the counters without COUNTS_ON_REQUEST */
	uint32_t first_new_minute;     /* rows of earlier minutes are as they were sent */
} MinuteRows;

MinuteRows minute_rows_make(void);
void minute_rows_clear(MinuteRows *rows);

/* Adds the reader's remaining rows. Those after the file's first `sent_rows` are the new ones. */
void minute_rows_read(MinuteRows *rows, Reader *reader, const Tables *tables, const ContentIds *ids,
		      uint64_t sent_rows);

/* Appends `row` to `out` as RowBinary. `labels` may be NULL. */
void minute_row_put(GString *out, const MinuteRow *row, const Header *header, const Tables *tables,
		    char *const *labels);
