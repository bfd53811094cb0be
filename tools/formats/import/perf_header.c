#include "tools/formats/import/perf_header.h"

#include "tools/formats/import/import_error.h"
#include "tools/formats/import/perf_features.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

enum {
	MAX_SECTION_SIZE = 64 << 20
};

typedef struct {
	uint64_t offset, size;
} Section;

typedef struct {
	char magic[8];
	uint64_t size;
} PipeHeader;

/* In a file, as against a pipe, this follows the PipeHeader. */
typedef struct {
	uint64_t attr_size; /* with the Section of the event's ids */
	Section attrs, data, unused;
	uint64_t features[PERF_FEATURE_COUNT / 64];
} FileHeader;

static void event_free(void *event)
{
	g_free(((PerfEvent *)event)->name);
	g_free(event);
}

PerfHeader *perf_header_new(void)
{
	PerfHeader *header = g_new0(PerfHeader, 1);
	header->events = g_ptr_array_new_with_free_func(event_free);
	header->events_by_id = g_hash_table_new(NULL, NULL);
	header->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return header;
}

void perf_header_free(PerfHeader *header)
{
	g_ptr_array_unref(header->events);
	g_hash_table_unref(header->events_by_id);
	g_hash_table_unref(header->build_ids);
	g_free(header->host);
	g_free(header->kernel_release);
	g_free(header->architecture);
	g_free(header->cpu_type);
	g_free(header);
}

/*
 * Copies attr.build_id to the first event. perf may set it only on its tracking event, yet the
 * mappings that perf makes up have no id, and so are read as the first event's.
 */
static void share_build_id_bit(PerfHeader *header)
{
	PerfEvent *first = header->events->pdata[0];
	const PerfEvent *last = header->events->pdata[header->events->len - 1];
	first->attr.build_id |= last->attr.build_id;
}

static bool add_event(PerfHeader *header, Cursor attr, Cursor ids, GError **error)
{
	if (cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
		return import_fail(error, "damaged: an event's description is too short");
	if (header->events->len == PERF_MAX_EVENTS)
		return import_fail(error, "it has more than %d events", PERF_MAX_EVENTS);
	PerfEvent *event = g_new0(PerfEvent, 1);
	memcpy(&event->attr, attr.at, MIN(cursor_left(&attr), sizeof event->attr));
	event->index = header->events->len;
	g_ptr_array_add(header->events, event);
	share_build_id_bit(header);
	while (cursor_left(&ids))
		g_hash_table_insert(header->events_by_id, GSIZE_TO_POINTER(cursor_u64(&ids)),
				    event);
	return true;
}

bool perf_header_add_record(PerfHeader *header, const PerfRecord *record, GError **error)
{
	Cursor body = perf_record_body(record), peek = body;
	switch (record->type) {
	case PERF_TOOL_ATTR: {
		cursor_skip(&peek, offsetof(struct perf_event_attr, size));
		Cursor attr = cursor_take(&body, cursor_u32(&peek));
		return add_event(header, attr, body, error);
	}
	case PERF_TOOL_FEATURE: {
		uint64_t feature = cursor_u64(&body);
		/* perf also announces features that it could not write. */
		return !cursor_left(&body) || perf_feature_parse(header, feature, body, error);
	}
	case PERF_TOOL_BUILD_ID:
		return perf_feature_parse(header, PERF_FEATURE_BUILD_ID,
					  cursor_over(record, record->size), error);
	default:
		return true;
	}
}

static bool check_section(FILE *file, Section section, GError **error)
{
	struct stat status;
	if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode))
		return import_fail(
			error,
			"perf wrote it to a file, so it cannot be read from a pipe: name the file");
	uint64_t size = status.st_size;
	if (section.offset <= size && section.size <= size - section.offset)
		return true;
	return import_fail(error,
			   "truncated: it has %" PRIu64 " bytes, and its header tells of %" PRIu64
			   " or more",
			   size, section.offset + section.size);
}

static void *read_section(FILE *file, Section section, GError **error)
{
	if (!check_section(file, section, error))
		return NULL;
	if (section.size > MAX_SECTION_SIZE) {
		import_fail(error, "a section of its header is larger than %d MiB",
			    MAX_SECTION_SIZE >> 20);
		return NULL;
	}
	g_autofree void *bytes = g_malloc(section.size + 1);
	errno = EIO;
	if (fseeko(file, section.offset, SEEK_SET) == 0 &&
	    fread(bytes, 1, section.size, file) == section.size)
		return g_steal_pointer(&bytes);
	import_fail(error, "%s", g_strerror(errno));
	return NULL;
}

static Section take_section(Cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);
	return (Section){ offset, cursor_u64(cursor) };
}

static bool read_events(PerfHeader *header, FILE *file, const FileHeader *layout, GError **error)
{
	g_autofree void *bytes = read_section(file, layout->attrs, error);
	if (!bytes)
		return false;
	for (Cursor cursor = cursor_over(bytes, layout->attrs.size); cursor_left(&cursor);) {
		Cursor attr = cursor_take(&cursor, layout->attr_size - sizeof(Section));
		Section section = take_section(&cursor);
		g_autofree void *ids = read_section(file, section, error);
		if (!ids || !add_event(header, attr, cursor_over(ids, section.size), error))
			return false;
	}
	return true;
}

/* After the data comes the place of each feature that the header has a bit for. */
static bool read_features(PerfHeader *header, FILE *file, const FileHeader *layout, GError **error)
{
	Section entry = { layout->data.offset + layout->data.size, sizeof(Section) };
	for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (!(layout->features[feature / 64] >> feature % 64 & 1))
			continue;
		g_autofree Section *section = read_section(file, entry, error);
		g_autofree void *bytes = section ? read_section(file, *section, error) : NULL;
		if (!bytes ||
		    !perf_feature_parse(header, feature, cursor_over(bytes, section->size), error))
			return false;
		entry.offset += entry.size;
	}
	return true;
}

static bool read_file_header(PerfHeader *header, FILE *file, FileHeader *layout, GError **error)
{
	if (fread(layout, sizeof *layout, 1, file) != 1)
		return import_fail(error, "truncated: it ends within its header");
	if (layout->data.size == 0)
		return import_fail(error,
				   "unfinished: perf record was killed, or is still writing it");
	return check_section(file, layout->data, error) &&
	       read_events(header, file, layout, error) &&
	       read_features(header, file, layout, error) &&
	       (fseeko(file, layout->data.offset, SEEK_SET) == 0 ||
		import_fail(error, "%s", g_strerror(errno)));
}

PerfStream *perf_header_read(PerfHeader *header, FILE *file, GError **error)
{
	PipeHeader start;
	if (fread(&start, sizeof start, 1, file) == 1 && start.size == sizeof start)
		return perf_stream_new(file, PERF_STREAM_UNTIL_END);
	FileHeader layout;
	return read_file_header(header, file, &layout, error)
		       ? perf_stream_new(file, layout.data.size)
		       : NULL;
}

/*
 * Reads one 64-bit field of a record. A sample starts with the fields of `before` that its type
 * has, and then the one wanted. Other records end with the one wanted, and then those of `after`.
 */
static uint64_t field_of(const PerfRecord *record, const struct perf_event_attr *attr,
			 uint64_t before, uint64_t after)
{
	Cursor body = perf_record_body(record);
	if (record->type == PERF_RECORD_SAMPLE)
		cursor_skip(&body,
			    sizeof(uint64_t) * __builtin_popcountll(attr->sample_type & before));
	else if (attr->sample_id_all)
		cursor_skip(&body,
			    cursor_left(&body) -
				    sizeof(uint64_t) *
					    (1 + __builtin_popcountll(attr->sample_type & after)));
	else
		return 0;
	return cursor_u64(&body);
}

/* perf sees to it that all events have their id in the same place. */
const PerfEvent *perf_header_event_of(const PerfHeader *header, const PerfRecord *record)
{
	const PerfEvent *first = header->events->pdata[0];
	uint64_t id = 0;
	if (first->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		id = field_of(record, &first->attr, 0, 0);
	else if (first->attr.sample_type & PERF_SAMPLE_ID)
		id = field_of(record, &first->attr,
			      PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				      PERF_SAMPLE_ADDR,
			      PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	/* Records that perf made up have no id. */
	if (id == 0 || header->events->len == 1)
		return first;
	return g_hash_table_lookup(header->events_by_id, GSIZE_TO_POINTER(id));
}

uint64_t perf_record_time(const PerfRecord *record, const PerfEvent *event)
{
	if (!(event->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;
	uint64_t time = field_of(
		record, &event->attr, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
	return time <= INT64_MAX ? time : 0;
}
