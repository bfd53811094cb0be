/* The records of a perf.data in the order they were written, with compressed ones unpacked. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Records that perf itself writes, after the kernel's PERF_RECORD_*. */
enum {
	PERF_TOOL_FIRST = 64,
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_FINISHED_ROUND = 68,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED2 = 83,
};

#define PERF_STREAM_UNTIL_END UINT64_MAX

typedef struct perf_event_header PerfRecord;
typedef struct PerfStream PerfStream;

/* Reads `size` bytes from where `file` stands. The file stays the caller's. */
PerfStream *perf_stream_new(FILE *file, uint64_t size);
void perf_stream_free(PerfStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfStream, perf_stream_free)

/* The caller frees the record. NULL at the end, or with `error` set. */
PerfRecord *perf_stream_next(PerfStream *stream, GError **error);
uint64_t perf_stream_bytes_read(const PerfStream *stream);
