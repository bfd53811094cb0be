#include "tools/fleet/insertion.h"

#include "tools/fleet/row_binary.h"

enum {
	BLOCK_BYTES = 256 << 10, /* small enough to be compressed while it is still in the cache */
	BATCH_BYTES = 8 << 20,
	LEVEL = -3,
	CHECKSUM_SIZE = 16,
	HEADER_SIZE = 9,
	METHOD_ZSTD = 0x90,
};

Insertion insertion_start(ClickHouse *server, Table table)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	if (!zstd)
		g_error("out of memory");
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	return (Insertion){ g_string_new(NULL), server, table, zstd, g_string_new(NULL) };
}

void insertion_clear(Insertion *self)
{
	g_string_free(self->rows, TRUE);
	g_string_free(self->blocks, TRUE);
	ZSTD_freeCCtx(self->zstd);
}

/*
 * ClickHouse's own framing, the only one in which old servers take zstd. Its CityHash is left
 * blank, and zstd's checksum guards the data instead.
 */
static void compress_block(Insertion *self)
{
	size_t room = ZSTD_compressBound(self->rows->len);
	g_autofree char *packed = g_malloc(room);
	size_t size = ZSTD_compress2(self->zstd, packed, room, self->rows->str, self->rows->len);
	if (ZSTD_isError(size))
		g_error("%s", ZSTD_getErrorName(size));
	put_bytes(self->blocks, (char[CHECKSUM_SIZE]){ 0 }, CHECKSUM_SIZE);
	put_unsigned(self->blocks, METHOD_ZSTD, 1);
	put_unsigned(self->blocks, HEADER_SIZE + size, 4);
	put_unsigned(self->blocks, self->rows->len, 4);
	put_bytes(self->blocks, packed, size);
	g_string_truncate(self->rows, 0);
}

static bool send_batch(Insertion *self, GError **error)
{
	g_autofree char *target = schema_target(self->table);
	bool stored = clickhouse_insert(self->server, target, self->blocks, error);
	g_string_truncate(self->blocks, 0);
	return stored;
}

bool insertion_end_row(Insertion *self, GError **error)
{
	if (self->rows->len >= BLOCK_BYTES)
		compress_block(self);
	return self->blocks->len < BATCH_BYTES || send_batch(self, error);
}

bool insertion_finish(Insertion *self, GError **error)
{
	if (self->rows->len)
		compress_block(self);
	return !self->blocks->len || send_batch(self, error);
}
