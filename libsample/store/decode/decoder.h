/*
 * The tables of one file while they are read. Each decode function takes one segment, and returns
 * false if that is malformed. An id that nothing defined becomes 0, the damaged entry.
 */
#pragma once

#include "libsample/store/decode/lists.h"
#include "libsample/store/format/columns.h"
#include "libsample/store/log_entry.h"
#include "libsample/store/tables.h"
#include "libsample/store/vitals.h"

/* The cgroup, or the host, that a reading of vital signs is about. */
typedef struct {
	bool is_defined;
	const char *cgroup, *host_name;
} VitalSubject;

typedef struct {
	const Header *header;
	TimeRange range;
	GArray *images, *processes, *threads, *functions, *frames, *nodes;
	GArray *facts, *notes, *intervals, *losses, *gaps;
	GArray *subjects, *readings, *entries; /* VitalSubject, VitalReading and LogEntry */
	size_t facts_read;		       /* including those that were replaced */

	GArray *node_of_caller, *node_of_stack; /* uint32_t, by the file's ids */
	GArray *depths;				/* uint16_t, by node */

	/*
	 * Stacks give frames and callees by their rank in these lists. After a lost segment ranks
	 * would shift, so the lists are frozen: later ranks give the damaged frame, not a wrong
	 * one.
	 */
	Lists frames_of_function; /* by 2 * function + exact */
	Lists callees_of_frame;
	bool frames_frozen, callees_frozen;
} Decoder;

Decoder *decoder_new(const Header *header, TimeRange range);
void decoder_free(Decoder *decoder);
Tables decoder_tables(const Decoder *decoder);

/*
 * Reads the first id and the count that open a segment, and fills `table` up to that id with copies
 * of `damaged`. False when the ids are already defined, or go past `limit`. `gap`, which may be
 * NULL, is set if the first id is not the table's next.
 */
bool decoder_open_segment(Cursors *in, GArray *table, const void *damaged, uint32_t limit,
			  uint32_t *count, bool *gap);
bool decoder_skip_to(GArray *table, const void *damaged, uint64_t id, uint32_t limit);

static inline uint32_t known_id(const GArray *table, uint64_t id)
{
	return id < table->len ? id : 0;
}

/* Strings point into the chunk, which must last as long as the tables. */
bool decode_facts(Decoder *decoder, Cursors *in);
bool decode_coverage(Decoder *decoder, Cursors *in);
bool decode_vitals(Decoder *decoder, Cursors *in);
bool decode_log(Decoder *decoder, Cursors *in);
bool decode_images(Decoder *decoder, Cursors *in);
bool decode_processes(Decoder *decoder, Cursors *in);
bool decode_threads(Decoder *decoder, Cursors *in);
bool decode_functions(Decoder *decoder, Cursors *in);
bool decode_frames(Decoder *decoder, Cursors *in);
bool decode_stacks(Decoder *decoder, Cursors *in);
