#include "tools/formats/import/perf_deferred.h"

#include "daemon/collect/records.h"
#include "libevents/sample.h"

/* These came with Linux 6.19. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
enum {
	RECORD_CALLCHAIN_DEFERRED = 22
};

enum {
	MAX_WAITING_BYTES = 64 << 20
};

typedef struct {
	const PerfEvent *event;
	GBytes *record;
	size_t length_at, marker_at; /* offsets in the record: of the chain's length, and its end */
} WaitingSample;

/* The samples of one visit to the kernel. */
typedef struct {
	uint64_t cookie;
	GArray *samples;
} WaitingThread;

struct PerfDeferred {
	PerfRecordSink *sink;
	void *data;
	GHashTable *threads; /* by tid */
	size_t waiting_bytes;
	uint64_t unmatched;
};

static void thread_free(void *data)
{
	WaitingThread *thread = data;
	for (size_t i = 0; i < thread->samples->len; i++)
		g_bytes_unref(g_array_index(thread->samples, WaitingSample, i).record);
	g_array_unref(thread->samples);
	g_free(thread);
}

PerfDeferred *perf_deferred_new(PerfRecordSink *sink, void *data)
{
	PerfDeferred *deferred = g_new(PerfDeferred, 1);
	*deferred =
		(PerfDeferred){ sink, data,
				.threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free) };
	return deferred;
}

void perf_deferred_free(PerfDeferred *deferred)
{
	g_hash_table_unref(deferred->threads);
	g_free(deferred);
}

/* Passes a sample on, with PERF_CONTEXT_USER and `callers` in place of its marker and cookie. */
static void pass_joined(PerfDeferred *deferred, const WaitingSample *sample, Cursor callers)
{
	size_t size;
	const uint8_t *bytes = g_bytes_get_data(sample->record, &size);
	size_t rest_at = sample->marker_at + 2 * sizeof(uint64_t);
	size_t count = MIN(cursor_left(&callers), UINT16_MAX - size) / sizeof(uint64_t);
	uint64_t marker = PERF_CONTEXT_USER;

	g_autoptr(GByteArray) joined = g_byte_array_new();
	g_byte_array_append(joined, bytes, sample->marker_at);
	g_byte_array_append(joined, (const uint8_t *)&marker, sizeof marker);
	if (count)
		g_byte_array_append(joined, callers.at, count * sizeof(uint64_t));
	uint64_t length = (joined->len - sample->length_at) / sizeof(uint64_t) - 1;
	memcpy(joined->data + sample->length_at, &length, sizeof length);
	g_byte_array_append(joined, bytes + rest_at, size - rest_at);

	PerfRecord *record = (PerfRecord *)joined->data;
	record->size = joined->len;
	deferred->waiting_bytes -= size;
	deferred->sink(deferred->data, sample->event, record);
}

static void pass_thread(PerfDeferred *deferred, const WaitingThread *thread, Cursor callers)
{
	for (size_t i = 0; i < thread->samples->len; i++)
		pass_joined(deferred, &g_array_index(thread->samples, WaitingSample, i), callers);
}

static gboolean pass_unmatched(G_GNUC_UNUSED void *tid, void *thread, void *data)
{
	PerfDeferred *deferred = data;
	deferred->unmatched += ((WaitingThread *)thread)->samples->len;
	pass_thread(deferred, thread, cursor_over(NULL, 0));
	return true;
}

uint64_t perf_deferred_finish(PerfDeferred *deferred)
{
	g_hash_table_foreach_remove(deferred->threads, pass_unmatched, deferred);
	return deferred->unmatched;
}

/* False for a sample that is not deferred. */
static bool hold_sample(PerfDeferred *deferred, const PerfEvent *event, const PerfRecord *record)
{
	TallySample sample = { .size = sizeof sample };
	if (!tally_sample_decode(&event->attr, record, &sample) || sample.callchain_length < 2)
		return false;
	const uint64_t *marker = &sample.callchain[sample.callchain_length - 2];
	if (marker[0] != CONTEXT_USER_DEFERRED)
		return false;

	if (deferred->waiting_bytes > MAX_WAITING_BYTES)
		perf_deferred_finish(deferred);
	void *tid = GUINT_TO_POINTER(sample.tid);
	WaitingThread *thread = g_hash_table_lookup(deferred->threads, tid);
	if (!thread || thread->cookie != marker[1]) {
		if (thread)
			pass_unmatched(tid, thread, deferred);
		thread = g_new(WaitingThread, 1);
		*thread = (WaitingThread){ marker[1],
					   g_array_new(false, false, sizeof(WaitingSample)) };
		g_hash_table_insert(deferred->threads, tid, thread);
	}
	WaitingSample waiting = { event, g_bytes_new(record, record->size),
				  (const char *)(sample.callchain - 1) - (const char *)record,
				  (const char *)marker - (const char *)record };
	g_array_append_val(thread->samples, waiting);
	deferred->waiting_bytes += record->size;
	return true;
}

/* After an exec or an exit, no callers of the earlier program can follow. */
static void release_thread(PerfDeferred *deferred, const PerfEvent *event, const PerfRecord *record)
{
	SideRecord side;
	if (!side_record_decode(&event->attr, record, &side))
		return;
	void *tid = GUINT_TO_POINTER(side.stamp.tid);
	const WaitingThread *thread = g_hash_table_lookup(deferred->threads, tid);
	if (!thread)
		return;
	Cursor callers = cursor_over(NULL, 0);
	if (record->type == RECORD_CALLCHAIN_DEFERRED) {
		Cursor body = perf_record_body(record);
		if (cursor_u64(&body) != thread->cookie)
			return;
		uint64_t count = cursor_u64(&body);
		callers = cursor_take(&body, MIN(count, UINT16_MAX) * sizeof(uint64_t));
	}
	pass_thread(deferred, thread, callers);
	g_hash_table_remove(deferred->threads, tid);
}

void perf_deferred_add(PerfDeferred *deferred, const PerfEvent *event, const PerfRecord *record)
{
	if (record->type == PERF_RECORD_SAMPLE && hold_sample(deferred, event, record))
		return;
	if (record->type == RECORD_CALLCHAIN_DEFERRED || record->type == PERF_RECORD_EXIT ||
	    (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC))
		release_thread(deferred, event, record);
	if (record->type != RECORD_CALLCHAIN_DEFERRED)
		deferred->sink(deferred->data, event, record);
}
