#include "libsample/store/decode/content.h"

#include "libsample/store/decode/row_choice.h"
#include "libsample/store/format/rows.h"

#define READ_NODES (READ_STACKS | READ_ARCS)
#define READ_FRAMES (READ_LEAVES | READ_NODES)

enum {
	MAX_CHUNKS = 1 << 20
};

struct Content {
	GPtrArray *parts; /* GBytes: the file, and then whatever was added to it */
	uint64_t size;	  /* up to the end of the last whole chunk */
	const Header *header;
	GArray *chunks; /* Chunk */
	TimeRange span;
	unsigned unknown_type;
	bool closed, has_totals, has_series;
	size_t damaged;

	ZSTD_DCtx *decompressor;
	uint64_t budget;  /* how many more bytes may be unpacked */
	GPtrArray *texts; /* unpacked chunks that the tables point into */
	Decoder *decoder;
	Tables tables;
	RowChoice choice;
	size_t chunks_loaded, chunks_loaded_for_stacks;

	/* Where the next rows come from. */
	ChunkType row_type;
	size_t next_chunk;
	void *unpacked;
	Cursors in;
	GArray *rows;
};

typedef struct {
	bool (*decode)(Decoder *decoder, Cursors *in);
	ReadDetail only_for; /* 0 for any */
	bool has_texts;
} TableChunk;

static const TableChunk table_chunks[] = {
	[CHUNK_FACTS] = { decode_facts, 0, true },
	[CHUNK_IMAGES] = { decode_images, 0, true },
	[CHUNK_PROCESSES] = { decode_processes, 0, true },
	[CHUNK_THREADS] = { decode_threads, 0, true },
	[CHUNK_FUNCTIONS] = { decode_functions, READ_FRAMES, true },
	[CHUNK_FRAMES] = { decode_frames, READ_FRAMES, false },
	[CHUNK_STACKS] = { decode_stacks, READ_FRAMES, false },
	[CHUNK_COVERAGE] = { decode_coverage, 0, true },
	[CHUNK_VITALS] = { decode_vitals, READ_VITALS, true },
	[CHUNK_LOG] = { decode_log, READ_LOG, true },
};

static void add_chunk(Content *content, const Chunk *chunk)
{
	if (chunk->type < CHUNK_HEADER || chunk->type > CHUNK_LOG) {
		if (chunk->type & CHUNK_REQUIRED)
			content->unknown_type = chunk->type;
	} else if (content->chunks->len == MAX_CHUNKS) {
		content->damaged++;
	} else {
		g_array_append_val(content->chunks, *chunk);
		content->span = span_join(content->span, chunk->span);
		content->has_totals |= chunk->type == CHUNK_TOTALS;
		content->has_series |= chunk->type == CHUNK_SERIES;
	}
}

static void add_part(Content *content, GBytes *part, size_t skip, uint32_t salt)
{
	g_ptr_array_add(content->parts, g_bytes_ref(part));
	Cursor cursor = cursor_over(g_bytes_get_data(part, NULL), g_bytes_get_size(part));
	cursor_skip(&cursor, skip);
	while (cursor_left(&cursor) && !content->closed) {
		Chunk chunk;
		size_t left = cursor_left(&cursor);
		ChunkState state = chunk_take(&cursor, salt, &chunk);
		content->size += state == CHUNK_TORN ? 0 : left - cursor_left(&cursor);
		content->damaged += state == CHUNK_DAMAGED;
		if (state == CHUNK_SOUND) {
			add_chunk(content, &chunk);
			content->closed = chunk.type == CHUNK_END;
		}
	}
	content->damaged += cursor_left(&cursor) > 0;
}

Content *content_new(GBytes *file, uint32_t salt, const Header *header)
{
	Content *content = g_new(Content, 1);
	*content = (Content){
		.parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
		.size = PREAMBLE_SIZE,
		.header = header,
		.chunks = g_array_new(false, false, sizeof(Chunk)),
		.decompressor = ZSTD_createDCtx(),
		.budget = MAX_FILE_SIZE,
		.texts = g_ptr_array_new_with_free_func(g_free),
		.rows = g_array_new(false, false, sizeof(StoredRow)),
	};
	add_part(content, file, PREAMBLE_SIZE, salt);
	return content;
}

void content_free(Content *content)
{
	g_ptr_array_unref(content->parts);
	g_array_unref(content->chunks);
	ZSTD_freeDCtx(content->decompressor);
	g_ptr_array_unref(content->texts);
	g_clear_pointer(&content->decoder, decoder_free);
	g_free(content->unpacked);
	g_array_unref(content->rows);
	g_free(content);
}

TimeRange content_span(const Content *content)
{
	return content->span;
}

uint64_t content_size(const Content *content)
{
	return content->size;
}

unsigned content_unknown_type(const Content *content)
{
	return content->unknown_type;
}

bool content_is_closed(const Content *content)
{
	return content->closed;
}

size_t content_damaged_chunks(const Content *content)
{
	return content->damaged;
}

GBytes *content_closed_copy(const Content *content, uint32_t salt)
{
	const uint8_t *start = g_bytes_get_data(content->parts->pdata[0], NULL);
	g_auto(Packer) packer = packer_start(salt, 1);
	if (content->chunks->len) {
		const Chunk *last =
			&g_array_index(content->chunks, Chunk, content->chunks->len - 1);
		g_string_truncate(packer.bytes, 0);
		g_string_append_len(packer.bytes, (const char *)start, last->body.end - start);
	}
	packer.span = content->span;
	if (!content->closed)
		packer_put_end(&packer);
	return g_string_free_to_bytes(g_steal_pointer(&packer.bytes));
}

static void *unpack(Content *content, const Chunk *chunk, Cursors *in)
{
	void *bytes = chunk_unpack(chunk, content->decompressor, &content->budget, in);
	content->damaged += !bytes;
	return bytes;
}

/*
 * The chunks of stacks that the range needs all start before the time that this returns. A stack is
 * defined along with the first row that uses it, and its chunk's span has that row's time. So the
 * bound is the latest time of any row up to the last chunk of rows that overlaps the range.
 */
static int64_t stacks_needed_before(const Content *content, TimeRange range)
{
	int64_t latest = 0, bound = 0;
	for (size_t i = 0; i < content->chunks->len; i++) {
		const Chunk *chunk = &g_array_index(content->chunks, Chunk, i);
		if (chunk->type != CHUNK_ROWS)
			continue;
		latest = MAX(latest, chunk->span.end);
		if (span_overlaps(chunk->span, range))
			bound = latest;
	}
	return content->choice.totals ? 0 : bound;
}

/* How many chunks to look through for stacks. */
static size_t count_chunks_for_stacks(const Content *content, TimeRange range)
{
	int64_t bound = stacks_needed_before(content, range);
	size_t count = content->chunks->len;
	for (; count; count--) {
		const Chunk *chunk = &g_array_index(content->chunks, Chunk, count - 1);
		if (chunk->type == CHUNK_STACKS && chunk->span.start < bound)
			break;
	}
	return count;
}

static bool is_wanted(const Content *content, const Chunk *chunk, TimeRange range)
{
	if (chunk->type >= G_N_ELEMENTS(table_chunks) || !table_chunks[chunk->type].decode)
		return false;
	ReadDetail only_for = table_chunks[chunk->type].only_for;
	if (only_for && !(content->choice.detail & only_for))
		return false;
	return chunk->type != CHUNK_COVERAGE || span_overlaps(chunk->span, range);
}

static void load_chunk(Content *content, const Chunk *chunk)
{
	const TableChunk *kind = &table_chunks[chunk->type];
	Cursors in;
	g_autofree void *bytes = unpack(content, chunk, &in);
	if (!bytes)
		return;
	while (cursor_left(&in.in[HEADS])) {
		if (!kind->decode(content->decoder, &in)) {
			content->damaged++;
			break;
		}
	}
	if (kind->has_texts)
		g_ptr_array_add(content->texts, g_steal_pointer(&bytes));
}

static const Tables *load_new_chunks(Content *content)
{
	TimeRange range = content->decoder->range;
	size_t chunks_for_stacks = count_chunks_for_stacks(content, range);
	for (size_t i = 0; i < content->chunks->len; i++) {
		const Chunk *chunk = &g_array_index(content->chunks, Chunk, i);
		bool is_due =
			chunk->type == CHUNK_STACKS
				? content->chunks_loaded_for_stacks <= i && i < chunks_for_stacks
				: content->chunks_loaded <= i;
		if (is_due && is_wanted(content, chunk, range))
			load_chunk(content, chunk);
	}
	content->chunks_loaded = content->chunks->len;
	content->chunks_loaded_for_stacks = chunks_for_stacks;
	content->tables = decoder_tables(content->decoder);
	return &content->tables;
}

const Tables *content_load(Content *content, TimeRange range, ReadDetail detail, uint64_t step)
{
	RowChoice *choice = &content->choice;
	*choice = (RowChoice){ .range = range, .detail = detail };
	const SummaryInfo *summary = &content->header->summary;
	if (content->has_series && !content->damaged && series_serves(summary, detail, step))
		choice->series = summary_exact_range(summary, content->span, range);
	else if (content->has_totals && !content->damaged)
		choice->totals = totals_serve(content->span, range, detail);
	content->decoder = decoder_new(content->header, range);
	return load_new_chunks(content);
}

const Tables *content_resume(Content *content, GBytes *rest, uint32_t salt)
{
	add_part(content, rest, 0, salt);
	return load_new_chunks(content);
}

const GArray *content_vitals(const Content *content)
{
	return content->decoder->readings;
}

const GArray *content_log(const Content *content)
{
	return content->decoder->entries;
}

static bool open_next_chunk(Content *content)
{
	g_clear_pointer(&content->unpacked, g_free);
	while (!content->unpacked && content->next_chunk < content->chunks->len) {
		const Chunk *chunk = &g_array_index(content->chunks, Chunk, content->next_chunk++);
		content->row_type = chunk->type;
		if (row_choice_takes_chunk(&content->choice, chunk))
			content->unpacked = unpack(content, chunk, &content->in);
	}
	return content->unpacked;
}

const StoredRow *content_next_rows(Content *content, size_t *count)
{
	const Header *header = content->header;
	for (*count = 0; !*count;) {
		uint64_t resolution = content->row_type == CHUNK_SERIES ? header->summary.step
									: header->resolution;
		if (!content->unpacked || !cursor_left(&content->in.in[HEADS])) {
			if (!open_next_chunk(content))
				return NULL;
		} else if (rows_take(&content->in, resolution, content->rows)) {
			content->damaged +=
				!row_choice_apply(&content->choice, content->decoder,
						  content->row_type, content->span, content->rows);
			*count = content->rows->len;
		} else {
			content->damaged++;
			cursor_fail(&content->in.in[HEADS]);
		}
	}
	return (const StoredRow *)content->rows->data;
}
