/*
 * Turns the samples of one run into sample files. Use it from one thread at a time.
 *
 * Adding never fails. What is added gathers in memory until a flush, or until a chunk's worth is
 * there. Samples that cannot be written are stored as LOSS_DISK once writing works again, and the
 * next flush tells the cause.
 *
 * Images, processes and threads are known by address, so hand in the same Image for as long as a
 * binary may run again. Each flush lets go of those that nobody else holds.
 */
#pragma once

#include "libsample/store/log_entry.h"
#include "libsample/store/sample.h"
#include "libsample/store/session.h"
#include "libsample/store/vitals.h"
#include "libsample/store/writer_options.h"

typedef struct Writer Writer;

/*
 * Copies `header`. Nothing touches the disk before the first flush, which numbers the run after
 * those then in the session. `session` must outlive the writer.
 */
Writer *writer_new(Session *session, const Header *header, const WriterOptions *options);
/* Drops what was not flushed. */
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

/*
 * How the times added from now on become wall times. It starts as clock_pair_now(); set it again
 * after a clock step or a suspend. Setting it often costs nothing.
 */
void writer_set_clock(Writer *writer, ClockPair clock);

/* Samples need not come in order of time. */
void writer_add(Writer *writer, const Sample *sample);
/* A call from frames[1] to frames[0], seen `count` times. It adds to no total of samples. */
void writer_add_arc(Writer *writer, const Sample *arc);
void writer_add_loss(Writer *writer, const Loss *loss);
/* Sampling ran during [start, end), on CLOCK_MONOTONIC. Call it before each flush. */
void writer_add_interval(Writer *writer, uint64_t start, uint64_t end);
/*
 * Copies the gap. One that is still going on may be added in adjoining pieces, such as one before
 * each flush.
 */
void writer_add_gap(Writer *writer, const Gap *gap);
/* These two copy what they are given. */
void writer_add_vitals(Writer *writer, const VitalReading *reading);
void writer_add_entry(Writer *writer, const LogEntry *entry);
/* Ignored for a process that the current file does not mention. */
void writer_add_exit(Writer *writer, Process *process, uint64_t time);

/* `key` is one of FACT_*, or a new one. A later value replaces an earlier one. */
void writer_set_fact(Writer *writer, const char *key, const char *value);
void writer_set_number(Writer *writer, const char *key, int64_t value);
/* A sentence for the user on what the run leaves out. Repeats are dropped. */
void writer_add_note(Writer *writer, const char *note);

/*
 * Readers see all that was added once this succeeds. With `sync` it also survives a power cut, but
 * for files that ended before the first such flush.
 */
bool writer_flush(Writer *writer, bool sync, GError **error);
/* Flushes, and ends the file. Only writer_totals() and writer_free() may follow. */
bool writer_close(Writer *writer, bool sync, GError **error);

/* Since writer_new(), as of the last flush. Counters with COUNTS_ON_REQUEST are left out. */
typedef struct {
	uint64_t samples; /* written */
	uint64_t truncated;
	uint64_t cuts[CUT_REASON_COUNT]; /* of those, by reason */
	uint64_t lost[LOSS_REASON_COUNT];
	uint64_t bytes;
} WriterTotals;

WriterTotals writer_totals(const Writer *writer);
