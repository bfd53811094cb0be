#include "tools/formats/import/perf_data.h"

#include "tools/formats/import/import_error.h"
#include "tools/formats/import/perf_order.h"

enum {
	/* Two rounds of perf's usual rings on 256 CPUs. */
	MAX_WAITING_BYTES = 256 << 20,
};

struct PerfData {
	PerfHeader *header;
	PerfStream *stream;
	PerfOrder *order;
	PerfRecord *current;
	uint64_t first_time;
	bool sampled, ended;
};

static const PerfEvent *event_of(const PerfData *data, const PerfRecord *record, GError **error)
{
	const PerfEvent *event =
		data->header->events->len ? perf_header_event_of(data->header, record) : NULL;
	if (!event)
		import_fail(error, "damaged: a record belongs to none of its events");
	return event;
}

static bool add_kernel_record(PerfData *data, PerfRecord *record, GError **error)
{
	const PerfEvent *event = event_of(data, record, error);
	if (!event) {
		g_free(record);
		return false;
	}
	uint64_t time = perf_record_time(record, event);
	if (record->type == PERF_RECORD_SAMPLE && !data->sampled) {
		data->sampled = true;
		data->first_time = time;
	}
	perf_order_add(data->order, record, time);
	return true;
}

static bool read_record(PerfData *data, GError **error)
{
	GError *failure = NULL;
	g_autofree PerfRecord *record = perf_stream_next(data->stream, &failure);
	if (failure) {
		g_propagate_error(error, failure);
		return false;
	}
	if (!record) {
		data->ended = true;
		perf_order_end_input(data->order);
		return true;
	}
	if (record->type < PERF_TOOL_FIRST)
		return add_kernel_record(data, g_steal_pointer(&record), error);
	if (record->type == PERF_TOOL_FINISHED_ROUND && data->sampled)
		perf_order_end_round(data->order);
	if (record->type == PERF_TOOL_ATTR && data->sampled)
		return import_fail(
			error, "an event is added after the first sample, which tally cannot read");
	return perf_header_add_record(data->header, record, error);
}

PerfData *perf_data_open(FILE *file, GError **error)
{
	g_autoptr(PerfData) data = g_new0(PerfData, 1);
	data->header = perf_header_new();
	data->order = perf_order_new(MAX_WAITING_BYTES);
	data->stream = perf_header_read(data->header, file, error);
	if (!data->stream)
		return NULL;
	while (!data->sampled && !data->ended)
		if (!read_record(data, error))
			return NULL;
	if (data->sampled)
		return g_steal_pointer(&data);
	import_fail(error, "it holds no samples");
	return NULL;
}

void perf_data_free(PerfData *data)
{
	g_clear_pointer(&data->stream, perf_stream_free);
	perf_order_free(data->order);
	perf_header_free(data->header);
	g_free(data->current);
	g_free(data);
}

const PerfHeader *perf_data_header(const PerfData *data)
{
	return data->header;
}

uint64_t perf_data_first_time(const PerfData *data)
{
	return data->first_time;
}

uint64_t perf_data_bytes_read(const PerfData *data)
{
	return perf_stream_bytes_read(data->stream);
}

const PerfRecord *perf_data_next(PerfData *data, const PerfEvent **event, GError **error)
{
	g_free(data->current);
	while (!(data->current = perf_order_take(data->order)))
		if (data->ended || !read_record(data, error))
			return NULL;
	/* A record that was queued while only one event was known has not had its id checked. */
	*event = event_of(data, data->current, error);
	return *event ? data->current : NULL;
}
