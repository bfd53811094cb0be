#include "libsample/store/format/chunk.h"

#include <xxhash.h>

#define MARKER "\xc7\x1a"

enum {
	FLAG_SPAN = 1 << 1,
	/* Below this, a column does not repay a compressed block with code tables of its own. */
	OWN_BLOCK_SIZE = 96,
};

typedef struct {
	char marker[2];
	uint8_t type;
	uint8_t flags;
	uint32_t body_size;
	uint32_t body_checksum;
	uint32_t head_checksum;
} Head;

G_STATIC_ASSERT(sizeof(Head) == CHUNK_HEAD_SIZE);

TimeRange span_join(TimeRange a, TimeRange b)
{
	if (a.start >= a.end || b.start >= b.end)
		return a.start < a.end ? a : b;
	return (TimeRange){ MIN(a.start, b.start), MAX(a.end, b.end) };
}

bool span_overlaps(TimeRange span, TimeRange range)
{
	return span.start < range.end && range.start < MAX(span.end, 1);
}

/*
 * Without the salt, a name that holds the bytes of a chunk could pass for a real chunk when a
 * reader searches for one after damage.
 */
static uint32_t checksum(const void *bytes, size_t size, uint32_t salt)
{
	return htole32((uint32_t)XXH64(bytes, size, salt));
}

static void append_fixed(GString *bytes, uint64_t value, size_t size)
{
	value = htole64(value);
	g_string_append_len(bytes, (const char *)&value, size);
}

Packer packer_start(uint32_t salt, int level)
{
	GString *bytes = g_string_new(FILE_MAGIC);
	append_fixed(bytes, FORMAT_VERSION, 4);
	append_fixed(bytes, salt, 4);
	return (Packer){ bytes, .salt = salt, .level = level, .compressor = ZSTD_createCCtx() };
}

void packer_clear(Packer *packer)
{
	if (packer->bytes)
		g_string_free(packer->bytes, true);
	ZSTD_freeCCtx(packer->compressor);
	*packer = (Packer){ 0 };
}

static void compress_part(Packer *packer, const GString *part, ZSTD_EndDirective directive)
{
	GString *bytes = packer->bytes;
	ZSTD_inBuffer in = { part->str, part->len, 0 };
	size_t unflushed;
	do {
		ZSTD_outBuffer out = { NULL, bytes->len + ZSTD_CStreamOutSize(), bytes->len };
		out.dst = g_string_set_size(bytes, out.size)->str;
		unflushed = ZSTD_compressStream2(packer->compressor, &out, &in, directive);
		/* Only running out of memory does this, which GLib treats the same way. */
		if (ZSTD_isError(unflushed))
			g_error("cannot compress: %s", ZSTD_getErrorName(unflushed));
		g_string_truncate(bytes, out.pos);
	} while (in.pos < in.size || (unflushed && directive != ZSTD_e_continue));
}

static void append_columns(Packer *packer, Columns *columns)
{
	size_t count = MAX_COLUMNS;
	while (count && !columns->bytes[count - 1])
		count--;
	append_number(packer->bytes, count);
	for (size_t i = 0; i < count; i++)
		append_number(packer->bytes, column(columns, i)->len);

	ZSTD_CCtx_reset(packer->compressor, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel, packer->level);
	ZSTD_CCtx_setPledgedSrcSize(packer->compressor, columns_size(columns));
	for (size_t i = 0; i + 1 < count; i++) {
		bool own_block =
			MAX(columns->bytes[i]->len, columns->bytes[i + 1]->len) >= OWN_BLOCK_SIZE;
		compress_part(packer, columns->bytes[i],
			      own_block ? ZSTD_e_flush : ZSTD_e_continue);
	}
	if (count)
		compress_part(packer, columns->bytes[count - 1], ZSTD_e_end);
}

void packer_put(Packer *packer, ChunkType type, TimeRange span, Columns *columns)
{
	GString *bytes = packer->bytes;
	size_t head_at = bytes->len;
	size_t body_at = head_at + CHUNK_HEAD_SIZE;
	g_string_set_size(bytes, body_at);

	bool has_span = span.start < span.end || type == CHUNK_END;
	if (has_span) {
		append_fixed(bytes, span.start, 8);
		append_fixed(bytes, span.end, 8);
	}
	append_columns(packer, columns);

	Head head = {
		.marker = MARKER,
		.type = type,
		.flags = has_span ? FLAG_SPAN : 0,
		.body_size = htole32(bytes->len - body_at),
		.body_checksum = checksum(bytes->str + body_at, bytes->len - body_at, packer->salt),
	};
	head.head_checksum = checksum(&head, offsetof(Head, head_checksum), packer->salt);
	memcpy(bytes->str + head_at, &head, sizeof head);

	packer->unpacked_size += columns_size(columns);
	packer->span = span_join(packer->span, span);
	columns_clear(columns);
}

void packer_put_end(Packer *packer)
{
	packer_put(packer, CHUNK_END, packer->span, &(Columns){ 0 });
}

size_t chunk_size(const uint8_t bytes[CHUNK_HEAD_SIZE], uint32_t salt)
{
	Head head;
	memcpy(&head, bytes, sizeof head);
	if (memcmp(head.marker, MARKER, sizeof head.marker) != 0 ||
	    head.head_checksum != checksum(&head, offsetof(Head, head_checksum), salt) ||
	    le32toh(head.body_size) > MAX_CHUNK_SIZE)
		return 0;
	return CHUNK_HEAD_SIZE + le32toh(head.body_size);
}

static void skip_to_next_head(Cursor *file, uint32_t salt)
{
	while (cursor_left(file) >= CHUNK_HEAD_SIZE && !chunk_size(file->at, salt))
		file->at++;
	if (cursor_left(file) < CHUNK_HEAD_SIZE)
		file->at = file->end;
}

ChunkState chunk_take(Cursor *file, uint32_t salt, Chunk *chunk)
{
	size_t size =
		cursor_left(file) < CHUNK_HEAD_SIZE ? CHUNK_HEAD_SIZE : chunk_size(file->at, salt);
	if (!size) {
		skip_to_next_head(file, salt);
		return CHUNK_DAMAGED;
	}
	Cursor body = cursor_take(file, size);
	if (body.failed)
		return CHUNK_TORN;

	Head head;
	memcpy(&head, cursor_bytes(&body, sizeof head), sizeof head);
	if (head.body_checksum != checksum(body.at, cursor_left(&body), salt))
		return CHUNK_DAMAGED;
	*chunk = (Chunk){ .type = head.type };
	if (head.flags & FLAG_SPAN) {
		chunk->span.start = (int64_t)cursor_u64(&body);
		chunk->span.end = (int64_t)cursor_u64(&body);
	}
	chunk->body = body;
	bool sound = !body.failed && chunk->span.start >= 0 && chunk->span.start <= chunk->span.end;
	return sound ? CHUNK_SOUND : CHUNK_DAMAGED;
}

void *chunk_unpack(const Chunk *chunk, ZSTD_DCtx *decompressor, uint64_t *budget, Cursors *cursors)
{
	Cursor body = chunk->body;
	uint64_t sizes[MAX_COLUMNS] = { 0 };
	uint64_t total = 0;
	uint64_t count = cursor_uleb128(&body);
	for (uint64_t i = 0; i < count && !body.failed; i++) {
		uint64_t size = cursor_uleb128(&body);
		if (size > MIN(MAX_CHUNK_SIZE, *budget) - total)
			return NULL;
		total += size;
		if (i < MAX_COLUMNS)
			sizes[i] = size;
	}
	if (body.failed)
		return NULL;

	*budget -= total;
	g_autofree uint8_t *bytes = g_malloc(total + 1);
	if (ZSTD_decompressDCtx(decompressor, bytes, total, body.at, cursor_left(&body)) != total)
		return NULL;
	Cursor all = cursor_over(bytes, total);
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		cursors->in[i] = cursor_take(&all, sizes[i]);
	return g_steal_pointer(&bytes);
}
