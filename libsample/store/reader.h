/*
 * Reads one sample file or summary, trusting nothing in it. Open it, skip it unless it overlaps the
 * range, load its tables, take its rows, then ask what was wrong with it. Readers share nothing, so
 * several files may be read on several threads.
 */
#pragma once

#include "libsample/store/error.h"
#include "libsample/store/tables.h"

typedef struct Reader Reader;

/* These read only the two ends of the file. `name` is for messages. */
Reader *reader_open(const char *path, GError **error);
/* As openat(), with more `flags` such as O_NOFOLLOW. */
Reader *reader_open_at(int directory, const char *path, int flags, GError **error);
/* The file is `size` bytes at `offset`. `fd` stays the caller's, and must outlive the reader. */
Reader *reader_open_range(int fd, uint64_t offset, uint64_t size, const char *name, GError **error);
Reader *reader_open_bytes(GBytes *bytes, const char *name, GError **error);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

const Header *reader_header(const Reader *reader);
/* In bytes, when it was opened: what a writer adds later is not read. */
uint64_t reader_size(const Reader *reader);
/* Whether a writer still had the file when it was opened. */
bool reader_is_growing(const Reader *reader);
/* Covers all its rows, losses and intervals that have a time; { 0, 0 } when none has. */
TimeRange reader_span(Reader *reader);
/* Rows without a time lie only in ranges that start at INT64_MIN. */
bool reader_overlaps(Reader *reader, TimeRange range);

/*
 * What the caller will look at. Counter, wait, count, weight, cut, and the thread's comm,
 * cgroup and executable are always right. The less is asked, the less is decoded: with no more
 * than READ_LEAVES, a closed file that lies within the range gives its totals in place of its rows.
 * With no more than READ_TIMES, a summary gives its totals by time for the steps within the range.
 * For anything else a summary gives its subsample.
 */
typedef enum {
	/*
	 * The row's frame; frames and functions. Unless stacks are read too, a sample in an
	 * interpreter's own code under a runtime frame has the innermost frame outside that code.
	 */
	READ_LEAVES = 1 << 0,
	READ_STACKS = 1 << 1, /* as READ_LEAVES, plus the row's node and waker, and nodes */
	READ_TIMES = 1 << 2,
	READ_IDS = 1 << 3,  /* the exact thread and process, and the CPU */
	READ_ARCS = 1 << 4, /* as READ_STACKS, and rows that are arcs are given too */
	READ_VITALS = 1 << 5,
	READ_LOG = 1 << 6,
	READ_SAMPLES = READ_LEAVES | READ_STACKS | READ_TIMES | READ_IDS,
} ReadDetail;

/* Before loading: READ_TIMES allows times rounded down to a multiple of `step`, in ns. */
void reader_set_step(Reader *reader, uint64_t step);
/* Call it once. The tables are complete, and last as long as the reader. */
const Tables *reader_load(Reader *reader, TimeRange range, ReadDetail detail, GError **error);
/*
 * Arrays of VitalReading and of LogEntry: those that overlap the range, not clipped to it. They
 * last as long as the tables.
 */
const GArray *reader_vitals(const Reader *reader);
const GArray *reader_log(const Reader *reader);
/* The next batch of rows, cut to the range, valid until the next call; NULL at the end. */
const StoredRow *reader_next_rows(Reader *reader, size_t *count);
/*
 * After the last row of a growing file: takes in what its writer has added since. The tables grow
 * and may move, and the new rows follow. Do not call reader_bytes() after it.
 */
const Tables *reader_resume(Reader *reader, GError **error);
/* After the last row: NULL, or a warning that names the file and what could not be read. */
const char *reader_damage(Reader *reader);

/*
 * A copy of the file as it was when opened, for archives. The copy of a growing file gets an end
 * chunk.
 */
GBytes *reader_bytes(Reader *reader, GError **error);
