#include "daemon/runtimes/function_cache.h"

enum {
	TABLE_ENTRY_BYTES = 48,
	/* Each runtime has a group of functions, and the stubs of them all have one more. */
	STUBS = RUNTIME_COUNT,
	GROUP_COUNT
};

typedef struct {
	uint64_t fingerprint;
	uint64_t serial;
	uint32_t row_count;
	bool places_are_lines;
	LineRow rows[];
} CachedFunction;

/* The functions that one group has learnt since it last started afresh. */
typedef struct {
	GHashTable *by_fingerprint; /* a set of CachedFunction */
	Image *image;
	FunctionList *list; /* owned by the image */
	size_t bytes;
} Generation;

struct FunctionCache {
	TraceKeys *keys;
	WrapFunctions *wrap;
	Generation current[GROUP_COUNT], old[GROUP_COUNT];
	size_t limit;
	size_t *name_bytes; /* of all names, even those that left the cache and await writing */
	uint64_t last_serial;
	bool missed;
	FunctionText text;
};

static Generation generation_new(const FunctionCache *cache, size_t group)
{
	ImageInfo info = { .kind = IMAGE_RUNTIME,
			   .path = group == STUBS ? "[stubs]" : runtime_get(group)->image,
			   .holds_runtime = group == STUBS };
	FunctionList *list = function_list_new(cache->name_bytes);
	return (Generation){ g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
			     cache->wrap(&info, list), list, 0 };
}

static void generation_clear(Generation *generation)
{
	g_hash_table_unref(generation->by_fingerprint);
	image_unref(generation->image);
}

FunctionCache *function_cache_new(TraceKeys *keys, WrapFunctions *wrap, size_t limit)
{
	FunctionCache *cache = g_new0(FunctionCache, 1);
	cache->keys = keys;
	cache->wrap = wrap;
	cache->limit = limit;
	cache->name_bytes = g_atomic_rc_box_new0(size_t);
	cache->text = (FunctionText){ g_string_new(NULL), g_string_new(NULL),
				      .lines = g_array_new(FALSE, FALSE, sizeof(LineRow)) };
	for (size_t id = 0; id < GROUP_COUNT; id++) {
		cache->current[id] = generation_new(cache, id);
		cache->old[id] = generation_new(cache, id);
	}
	return cache;
}

void function_cache_free(FunctionCache *cache)
{
	for (size_t id = 0; id < GROUP_COUNT; id++) {
		generation_clear(&cache->current[id]);
		generation_clear(&cache->old[id]);
	}
	g_atomic_rc_box_release(cache->name_bytes);
	g_string_free(cache->text.name, TRUE);
	g_string_free(cache->text.file, TRUE);
	g_array_unref(cache->text.lines);
	g_free(cache);
}

/* Raises the epoch, which makes every tracer describe its functions again. */
static void ask_again(FunctionCache *cache)
{
	__atomic_fetch_add(&cache->keys->epoch, 1, __ATOMIC_RELAXED);
	cache->missed = false;
}

static void start_afresh(FunctionCache *cache, size_t group)
{
	generation_clear(&cache->old[group]);
	cache->old[group] = cache->current[group];
	cache->current[group] = generation_new(cache, group);
	ask_again(cache);
}

static bool describe_stub(Cursor name, FunctionText *text)
{
	for (uint8_t letter; g_ascii_isprint(letter = cursor_u8(&name));)
		g_string_append_c(text->name, (char)letter);
	return text->name->len > 0;
}

static void add_function(FunctionCache *cache, size_t group, uint64_t fingerprint,
			 Cursor description)
{
	Generation *generation = &cache->current[group];
	if (g_hash_table_contains(generation->by_fingerprint, &fingerprint) ||
	    __atomic_load_n(cache->name_bytes, __ATOMIC_RELAXED) > cache->limit)
		return;
	FunctionText *text = &cache->text;
	g_string_truncate(text->name, 0);
	g_string_truncate(text->file, 0);
	g_array_set_size(text->lines, 0);
	text->first_line = 0;
	text->places_are_lines = false;
	if (!(group == STUBS ? describe_stub : runtime_get(group)->describe)(description, text))
		return;
	size_t row_bytes = text->lines->len * sizeof(LineRow);
	CachedFunction *cached = g_malloc(sizeof *cached + row_bytes);
	*cached = (CachedFunction){ fingerprint, ++cache->last_serial, text->lines->len,
				    text->places_are_lines };
	if (row_bytes)
		memcpy(cached->rows, text->lines->data, row_bytes);
	g_hash_table_add(generation->by_fingerprint, cached);
	generation->bytes += TABLE_ENTRY_BYTES + sizeof *cached + row_bytes +
			     function_list_add(generation->list, cached->serial, text);
}

GBytes *function_cache_learn(FunctionCache *cache, const void *trace, size_t size)
{
	TraceHeader header;
	if (size < sizeof header)
		return NULL;
	memcpy(&header, trace, sizeof header);
	if (header.tag != TRACE_TAG || header.runtime >= RUNTIME_COUNT ||
	    header.size > TRACE_MAX_BYTES)
		return NULL;
	size_t stretch_bytes = header.stretch_count * sizeof(Stretch);
	const char *stretches = (const char *)trace + sizeof header + header.size;
	if (header.size + stretch_bytes > size - sizeof header)
		return NULL;
	for (size_t id = 0; id < GROUP_COUNT; id++)
		if (cache->current[id].bytes > cache->limit / 2)
			start_afresh(cache, id);

	Cursor entries = cursor_over((const char *)trace + sizeof header, header.size);
	uint8_t *kept = g_malloc(sizeof header + header.size + stretch_bytes);
	header.size = 0;
	for (const uint8_t *bytes; (bytes = cursor_bytes(&entries, sizeof(TraceEntry)));) {
		TraceEntry entry;
		memcpy(&entry, bytes, sizeof entry);
		Cursor rest = cursor_take(&entries, entry.size);
		if (entry.kind == TRACE_FUNCTION) {
			add_function(cache, header.runtime, entry.value, rest);
		} else if (entry.kind == TRACE_STUB_NAME) {
			add_function(cache, STUBS, entry.value, rest);
		} else {
			memcpy(kept + sizeof header + header.size, &entry, sizeof entry);
			header.size += sizeof entry;
		}
	}
	memcpy(kept, &header, sizeof header);
	memcpy(kept + sizeof header + header.size, stretches, stretch_bytes);
	size = sizeof header + header.size + stretch_bytes;
	return g_bytes_new_take(g_realloc(kept, size), size);
}

static uint32_t line_at(const CachedFunction *cached, uint32_t place)
{
	size_t low = 0, high = cached->row_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (cached->rows[middle].place <= place)
			low = middle + 1;
		else
			high = middle;
	}
	uint32_t line = cached->places_are_lines ? place : low ? cached->rows[low - 1].line : 0;
	return line >> FUNCTION_LINE_BITS ? 0 : line;
}

Frame function_cache_frame(FunctionCache *cache, RuntimeId runtime, const TraceEntry *entry)
{
	size_t group = entry->kind == TRACE_STUB ? STUBS : runtime;
	const Generation *generations[] = { &cache->current[group], &cache->old[group] };
	for (size_t i = 0; i < G_N_ELEMENTS(generations) && entry->value; i++) {
		const CachedFunction *cached =
			g_hash_table_lookup(generations[i]->by_fingerprint, &entry->value);
		if (cached)
			return (Frame){ .image = generations[i]->image,
					.offset = cached->serial << FUNCTION_LINE_BITS |
						  line_at(cached, entry->number) };
	}
	cache->missed |= entry->value != 0;
	return (Frame){ .image = generations[0]->image };
}

void function_cache_tidy(FunctionCache *cache)
{
	if (cache->missed)
		ask_again(cache);
}

size_t function_cache_bytes(const FunctionCache *cache)
{
	size_t bytes = 0;
	for (size_t id = 0; id < GROUP_COUNT; id++)
		bytes += cache->current[id].bytes + cache->old[id].bytes;
	return bytes;
}

void function_cache_evict(FunctionCache *cache)
{
	for (size_t id = 0; id < GROUP_COUNT; id++) {
		start_afresh(cache, id);
		start_afresh(cache, id);
	}
}
