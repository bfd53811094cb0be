/* The frame around a chunk's columns: its type, time span, checksums and compression. */
#pragma once

#include "libsample/store/format/columns.h"
#include "libsample/store/header.h"

#include <zstd.h>

enum {
	CHUNK_HEAD_SIZE = 16,
	END_CHUNK_SIZE = CHUNK_HEAD_SIZE + 17,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

/* The empty span, from which span_join() builds others. */
#define NO_SPAN ((TimeRange){ 0, 0 })
TimeRange span_join(TimeRange a, TimeRange b);
bool span_overlaps(TimeRange span, TimeRange range);

/* Appends the chunks of one file to `bytes`, which its owner may empty at any time. */
typedef struct {
	GString *bytes;
	uint64_t unpacked_size; /* of all chunks so far */
	TimeRange span;		/* likewise */
	uint32_t salt;
	int level; /* zstd's */
	ZSTD_CCtx *compressor;
} Packer;

/* Starts with the file's preamble. */
Packer packer_start(uint32_t salt, int level);
void packer_clear(Packer *packer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packer, packer_clear)

/* Empties `columns`. */
void packer_put(Packer *packer, ChunkType type, TimeRange span, Columns *columns);
void packer_put_end(Packer *packer);

/* A chunk whose checksums hold. It points into the file's bytes. */
typedef struct {
	ChunkType type;
	TimeRange span;
	Cursor body;
} Chunk;

/* The whole size of the chunk that `bytes` start, or 0 if they start none. */
size_t chunk_size(const uint8_t bytes[CHUNK_HEAD_SIZE], uint32_t salt);

typedef enum {
	CHUNK_SOUND,
	CHUNK_DAMAGED, /* `file` has moved on to the next chunk, or to its end */
	CHUNK_TORN,    /* `file` ended inside it */
} ChunkState;

ChunkState chunk_take(Cursor *file, uint32_t salt, Chunk *chunk);

/*
 * The memory that `cursors` point into, for g_free(), or NULL if the chunk is malformed or unpacks
 * to more than `*budget`. What it unpacks to is taken from the budget.
 */
void *chunk_unpack(const Chunk *chunk, ZSTD_DCtx *decompressor, uint64_t *budget, Cursors *cursors);
