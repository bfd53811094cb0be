/* What a perf.data says of itself: its events, the machine, and the builds that it ran. */
#pragma once

#include "libsample/image/cursor.h"
#include "libsample/image/image_info.h"
#include "libsample/store/header.h"
#include "tools/formats/import/perf_stream.h"

enum {
	PERF_MAX_EVENTS = HEADER_MAX_COUNTERS
};

typedef struct {
	struct perf_event_attr attr;
	char *name; /* or NULL */
	uint32_t index;
} PerfEvent;

/* A field that is not known is NULL or 0. */
typedef struct {
	GPtrArray *events;
	GHashTable *events_by_id;
	GHashTable *build_ids; /* of Identity, by path; IDENTITY_NONE where a path had several */
	char *host, *kernel_release, *architecture, *cpu_type;
	uint32_t cpu_count;
	uint64_t last_sample_time;
	ClockPair clock; /* only if it was recorded with --clockid */
} PerfHeader;

PerfHeader *perf_header_new(void);
void perf_header_free(PerfHeader *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfHeader, perf_header_free)

/* Reads the header at the start of `file`, and gives the stream of the records after it. */
PerfStream *perf_header_read(PerfHeader *header, FILE *file, GError **error);

/* Takes in one of the records that perf writes to a pipe in place of a header. Ignores others. */
bool perf_header_add_record(PerfHeader *header, const PerfRecord *record, GError **error);

/* The event that wrote a record of the kernel's, or NULL. Needs at least one event. */
const PerfEvent *perf_header_event_of(const PerfHeader *header, const PerfRecord *record);

/* The record's time, or 0 if it has none. */
uint64_t perf_record_time(const PerfRecord *record, const PerfEvent *event);

static inline Cursor perf_record_body(const PerfRecord *record)
{
	return cursor_over(record + 1, record->size - sizeof *record);
}
