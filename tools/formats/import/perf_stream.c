#include "tools/formats/import/perf_stream.h"

#include "tools/formats/import/import_error.h"

#include <errno.h>
#include <zstd.h>

enum {
	/* Any record fits, wherever the one before it ended. */
	UNPACKED_CAPACITY = 2 * (UINT16_MAX + 1)
};

struct PerfStream {
	FILE *file;
	uint64_t size, position;

	/* All compressed records are pieces of one zstd stream, and a record may span two. */
	ZSTD_DStream *zstd;
	PerfRecord *packed;
	ZSTD_inBuffer input;
	uint8_t *unpacked;
	size_t start, end;
};

PerfStream *perf_stream_new(FILE *file, uint64_t size)
{
	PerfStream *stream = g_new0(PerfStream, 1);
	stream->file = file;
	stream->size = size;
	return stream;
}

void perf_stream_free(PerfStream *stream)
{
	ZSTD_freeDStream(stream->zstd);
	g_free(stream->packed);
	g_free(stream->unpacked);
	g_free(stream);
}

uint64_t perf_stream_bytes_read(const PerfStream *stream)
{
	return stream->position;
}

static bool read_bytes(PerfStream *stream, void *bytes, size_t size, GError **error)
{
	if (size > stream->size - stream->position)
		return import_fail(error, "damaged: a record runs past the end of the data");
	stream->position += size;
	if (fread(bytes, 1, size, stream->file) == size)
		return true;
	if (ferror(stream->file))
		return import_fail(error, "%s", g_strerror(errno));
	return import_fail(error, "truncated: it ends in the middle of a record");
}

static bool skip_bytes(PerfStream *stream, uint64_t size, GError **error)
{
	for (uint8_t scrap[4096]; size > 0; size -= MIN(size, sizeof scrap))
		if (!read_bytes(stream, scrap, MIN(size, sizeof scrap), error))
			return false;
	return true;
}

static PerfRecord *allocate(const PerfRecord *header, GError **error)
{
	if (header->size < sizeof *header) {
		import_fail(error, "damaged: a record has a size of %u bytes", header->size);
		return NULL;
	}
	PerfRecord *record = g_malloc(header->size);
	*record = *header;
	return record;
}

static bool at_end(PerfStream *stream)
{
	if (stream->size != PERF_STREAM_UNTIL_END)
		return stream->position == stream->size;
	return ungetc(getc(stream->file), stream->file) == EOF && !ferror(stream->file);
}

static PerfRecord *read_record(PerfStream *stream, GError **error)
{
	PerfRecord header;
	if (!read_bytes(stream, &header, sizeof header, error))
		return NULL;
	g_autofree PerfRecord *record = allocate(&header, error);
	if (!record || !read_bytes(stream, record + 1, header.size - sizeof header, error))
		return NULL;
	return g_steal_pointer(&record);
}

/* Several of perf's own records begin with the size of what follows. */
static uint64_t leading_size(const PerfRecord *record, size_t width)
{
	uint64_t size = 0;
	memcpy(&size, record + 1, MIN(width, record->size - sizeof *record));
	return size;
}

/* Owns `record` from now on. */
static bool start_unpacking(PerfStream *stream, PerfRecord *record, GError **error)
{
	g_free(stream->packed);
	stream->packed = record;
	if (!stream->zstd) {
		stream->zstd = ZSTD_createDStream();
		stream->unpacked = g_malloc(UNPACKED_CAPACITY);
	}
	stream->input = (ZSTD_inBuffer){ record + 1, record->size - sizeof *record, 0 };
	if (record->type == PERF_TOOL_COMPRESSED)
		return true;

	uint64_t size = leading_size(record, sizeof size);
	if (stream->input.size < sizeof size || size > stream->input.size - sizeof size)
		return import_fail(error, "damaged: compressed data runs past its record");
	stream->input = (ZSTD_inBuffer){ record + 1, sizeof size + size, sizeof size };
	return true;
}

/* False when it needs more input, or with `error` set. */
static bool unpack_more(PerfStream *stream, GError **error)
{
	size_t held = stream->end - stream->start;
	memmove(stream->unpacked, stream->unpacked + stream->start, held);
	ZSTD_outBuffer output = { stream->unpacked, UNPACKED_CAPACITY, held };
	size_t consumed = stream->input.pos;
	size_t status = ZSTD_decompressStream(stream->zstd, &output, &stream->input);
	if (ZSTD_isError(status))
		return import_fail(error, "damaged: %s", ZSTD_getErrorName(status));
	stream->start = 0;
	stream->end = output.pos;
	if (output.pos > held || stream->input.pos > consumed)
		return true;
	g_clear_pointer(&stream->packed, g_free);
	return false;
}

static PerfRecord *next_unpacked(PerfStream *stream, GError **error)
{
	do {
		PerfRecord header;
		size_t held = stream->end - stream->start;
		if (held < sizeof header)
			continue;
		memcpy(&header, stream->unpacked + stream->start, sizeof header);
		if (held < header.size)
			continue;
		PerfRecord *record = allocate(&header, error);
		if (record) {
			memcpy(record, stream->unpacked + stream->start, header.size);
			stream->start += header.size;
		}
		return record;
	} while (unpack_more(stream, error));
	return NULL;
}

PerfRecord *perf_stream_next(PerfStream *stream, GError **error)
{
	for (bool good = true; good;) {
		if (stream->packed) {
			GError *failure = NULL;
			PerfRecord *record = next_unpacked(stream, &failure);
			if (failure)
				g_propagate_error(error, failure);
			if (record || failure)
				return record;
		}
		if (at_end(stream)) {
			if (stream->start != stream->end)
				import_fail(error,
					    "truncated: its last compressed record is not whole");
			return NULL;
		}
		g_autofree PerfRecord *record = read_record(stream, error);
		if (!record)
			return NULL;
		switch (record->type) {
		case PERF_TOOL_COMPRESSED:
		case PERF_TOOL_COMPRESSED2:
			good = start_unpacking(stream, g_steal_pointer(&record), error);
			break;
		case PERF_TOOL_TRACING_DATA:
			good = skip_bytes(stream, leading_size(record, sizeof(uint32_t)), error);
			break;
		case PERF_TOOL_AUXTRACE:
			good = skip_bytes(stream, leading_size(record, sizeof(uint64_t)), error);
			break;
		default:
			return g_steal_pointer(&record);
		}
	}
	return NULL;
}
