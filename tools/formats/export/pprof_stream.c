#include "tools/formats/export/pprof_stream.h"

#include "tools/cli/printable.h"

#include <zlib.h>

enum {
	BATCH_BYTES = 1 << 16,
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
};

struct PprofStream {
	FILE *out;
	z_stream zlib;
	GByteArray *batch;
	GHashTable *strings;
};

PprofStream *pprof_stream_open(FILE *out)
{
	PprofStream *stream = g_new0(PprofStream, 1);
	stream->out = out;
	stream->batch = g_byte_array_new();
	stream->strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	pprof_stream_string(stream, "");
	return stream;
}

static void compress_batch(PprofStream *stream, int flush)
{
	stream->zlib.next_in = stream->batch->data;
	stream->zlib.avail_in = stream->batch->len;
	do {
		uint8_t packed[BATCH_BYTES];
		stream->zlib.next_out = packed;
		stream->zlib.avail_out = sizeof packed;
		deflate(&stream->zlib, flush);
		fwrite(packed, 1, sizeof packed - stream->zlib.avail_out, stream->out);
	} while (stream->zlib.avail_out == 0);
	g_byte_array_set_size(stream->batch, 0);
}

void pprof_stream_close(PprofStream *stream)
{
	compress_batch(stream, Z_FINISH);
	deflateEnd(&stream->zlib);
	g_byte_array_unref(stream->batch);
	g_hash_table_unref(stream->strings);
	g_free(stream);
}

void pprof_stream_put(PprofStream *stream, const Pprof__Profile *part)
{
	size_t held = stream->batch->len;
	g_byte_array_set_size(stream->batch, held + pprof__profile__get_packed_size(part));
	pprof__profile__pack(part, stream->batch->data + held);
	if (stream->batch->len >= BATCH_BYTES)
		compress_batch(stream, Z_NO_FLUSH);
}

int64_t pprof_stream_string(PprofStream *stream, const char *text)
{
	void *index = NULL;
	if (text && !g_hash_table_lookup_extended(stream->strings, text, NULL, &index)) {
		index = GUINT_TO_POINTER(g_hash_table_size(stream->strings));
		g_hash_table_insert(stream->strings, g_strdup(text), index);
		g_autofree char *printable = text_as_printable(text);
		PPROF_PUT(stream, string_table, (char *)printable);
	}
	return GPOINTER_TO_UINT(index);
}
