#include "libsample/store/encode/compact.h"

#include "libsample/store/format/chunk.h"

enum {
	LEVEL = 6,
	/*
	 * Names compress better in large chunks. The other types do not, and stay small so that a
	 * reader can skip them one by one.
	 */
	NAMES_SIZE = 1 << 20,
	OTHER_SIZE = 256 << 10,
};

static GArray *list_chunks(GBytes *file, uint32_t salt)
{
	g_autoptr(GArray) chunks = g_array_new(false, false, sizeof(Chunk));
	Cursor cursor = cursor_over(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
	cursor_skip(&cursor, PREAMBLE_SIZE);
	while (cursor_left(&cursor)) {
		Chunk chunk;
		if (chunk_take(&cursor, salt, &chunk) != CHUNK_SOUND)
			return NULL;
		g_array_append_val(chunks, chunk);
	}
	return g_steal_pointer(&chunks);
}

static bool append_chunk(Columns *out, const Chunk *chunk, ZSTD_DCtx *decompressor)
{
	uint64_t budget = MAX_CHUNK_SIZE;
	Cursors in;
	g_autofree void *bytes = chunk_unpack(chunk, decompressor, &budget, &in);
	for (size_t i = 0; bytes && i < MAX_COLUMNS; i++)
		if (cursor_left(&in.in[i]))
			g_string_append_len(column(out, i), (const char *)in.in[i].at,
					    cursor_left(&in.in[i]));
	return bytes;
}

static bool join_type(Packer *packer, const GArray *chunks, ChunkType type, ZSTD_DCtx *decompressor)
{
	g_auto(Columns) out = { 0 };
	TimeRange span = NO_SPAN;
	for (size_t i = 0; i < chunks->len; i++) {
		const Chunk *chunk = &g_array_index(chunks, Chunk, i);
		if (chunk->type != type)
			continue;
		if (!append_chunk(&out, chunk, decompressor))
			return false;
		span = span_join(span, chunk->span);
		if (columns_size(&out) > (type == CHUNK_FUNCTIONS ? NAMES_SIZE : OTHER_SIZE)) {
			packer_put(packer, type, span, &out);
			span = NO_SPAN;
		}
	}
	if (columns_size(&out))
		packer_put(packer, type, span, &out);
	return true;
}

GBytes *compact_file(GBytes *file, uint32_t salt)
{
	g_autoptr(GArray) chunks = list_chunks(file, salt);
	if (!chunks)
		return NULL;
	g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
	g_auto(Packer) packer = packer_start(salt, LEVEL);
	for (unsigned type = CHUNK_HEADER; type <= UINT8_MAX; type++)
		if (type != CHUNK_END && !join_type(&packer, chunks, type, decompressor))
			return NULL;
	packer_put_end(&packer);
	return g_string_free_to_bytes(g_steal_pointer(&packer.bytes));
}
