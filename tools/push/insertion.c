#include "tools/push/insertion.h"

#include "tools/query/clickhouse/row_binary.h"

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

void insertion_clear(Insertion *insertion)
{
	g_string_free(insertion->rows, TRUE);
	g_string_free(insertion->blocks, TRUE);
	ZSTD_freeCCtx(insertion->zstd);
}

/*
 * ClickHouse's own framing, the only one in which old servers take zstd. Its CityHash is left
 * blank, and zstd's checksum guards the data instead.
 */
static void compress_block(Insertion *insertion)
{
	size_t room = ZSTD_compressBound(insertion->rows->len);
	g_autofree char *packed = g_malloc(room);
	size_t size = ZSTD_compress2(insertion->zstd, packed, room, insertion->rows->str,
				     insertion->rows->len);
	if (ZSTD_isError(size))
		g_error("%s", ZSTD_getErrorName(size));
	put_bytes(insertion->blocks, (char[CHECKSUM_SIZE]){ 0 }, CHECKSUM_SIZE);
	put_unsigned(insertion->blocks, METHOD_ZSTD, 1);
	put_unsigned(insertion->blocks, HEADER_SIZE + size, 4);
	put_unsigned(insertion->blocks, insertion->rows->len, 4);
	put_bytes(insertion->blocks, packed, size);
	g_string_truncate(insertion->rows, 0);
}

static bool send_batch(Insertion *insertion, GError **error)
{
	g_autofree char *target = schema_target(insertion->table);
	bool stored = clickhouse_insert(insertion->server, target, insertion->blocks, error);
	g_string_truncate(insertion->blocks, 0);
	return stored;
}

bool insertion_end_row(Insertion *insertion, GError **error)
{
	if (insertion->rows->len >= BLOCK_BYTES)
		compress_block(insertion);
	return insertion->blocks->len < BATCH_BYTES || send_batch(insertion, error);
}

bool insertion_finish(Insertion *insertion, GError **error)
{
	if (insertion->rows->len)
		compress_block(insertion);
	return !insertion->blocks->len || send_batch(insertion, error);
}
