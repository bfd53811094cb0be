#include "tools/push/definitions.h"

#include "libsample/image/identity.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/profile.h"
#include "tools/push/insertion.h"
#include "tools/query/clickhouse/row_binary.h"

enum {
	MOST_REMEMBERED = 4 << 20
};

struct Definitions {
	ClickHouse *server;
	const char *path;
	bool lines;
	uint16_t day;	    /* since the epoch: the `seen` of what is sent */
	uint16_t placement; /* a hash of the host whose file is being sent */
	InternTable sent;   /* of ids */
	SharedDebug *debug;
};

Definitions *definitions_new(ClickHouse *server, const char *path, bool lines)
{
	Definitions *definitions = g_new(Definitions, 1);
	*definitions = (Definitions){ .server = server, .path = path, .lines = lines };
	return definitions;
}

static void forget(Definitions *definitions)
{
	intern_table_clear(&definitions->sent);
	g_clear_pointer(&definitions->debug, shared_debug_unref);
}

void definitions_free(Definitions *definitions)
{
	forget(definitions);
	g_free(definitions);
}

/* Sending again each day is what lets the server drop definitions by their age. */
static void forget_if_stale(Definitions *definitions)
{
	uint16_t today = g_get_real_time() / G_TIME_SPAN_DAY;
	if (definitions->debug && definitions->day == today &&
	    definitions->sent.count < MOST_REMEMBERED)
		return;
	forget(definitions);
	definitions->day = today;
	definitions->sent = intern_table_make(sizeof(uint64_t), sizeof(uint64_t));
	definitions->debug = shared_debug_new(NULL, definitions->path, NULL);
}

static bool is_new(Definitions *definitions, uint64_t id)
{
	uint32_t count = definitions->sent.count;
	return intern_table_add(&definitions->sent, &id) == count;
}

/* The outermost call keeps the symbol's name, as in reports. */
static void put_calls(GString *out, const char *symbol, const SourceFrame *chain, size_t depth)
{
	put_length(out, depth);
	for (size_t i = depth; i-- > 0;)
		put_text(out, i + 1 == depth ? symbol : chain[i].function ?: UNKNOWN_NAME);
	put_length(out, depth);
	for (size_t i = depth; i-- > 0;)
		put_text(out, chain[i].file);
	put_length(out, depth);
	for (size_t i = depth; i-- > 0;)
		put_unsigned(out, chain[i].line, 4);
	put_length(out, depth);
	for (size_t i = depth; i-- > 0;)
		put_unsigned(out, chain[i].start_line, 4);
}

/*
 * Frames of one image, and of one function, lie together, so what was looked up for one is kept for
 * the next.
 */
typedef struct {
	uint32_t image;
	char *build_id;
	DebugImage *debug;   /* NULL unless lines are wanted and can be had */
	GHashTable *symbols; /* a stored name to the printed one */
} NameCache;

static void name_cache_clear(NameCache *names)
{
	g_free(names->build_id);
	g_hash_table_unref(names->symbols);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameCache, name_cache_clear)

static void name_cache_enter_image(NameCache *names, const Definitions *definitions,
				   const Tables *tables, uint32_t index)
{
	if (names->image == index)
		return;
	const ImageInfo *image = &tables->images[index];
	g_free(names->build_id);
	names->image = index;
	names->build_id = image->identity.kind == IDENTITY_BUILD_ID
				  ? identity_to_hex(&image->identity)
				  : NULL;
	names->debug = definitions->lines && index && image_has_code(image)
			       ? debug_info_image(definitions->debug->info, image)
			       : NULL;
}

/* Valid until the next call. */
static const char *name_cache_symbol(NameCache *names, const ImageInfo *image,
				     const Function *function)
{
	char *symbol = function->name ? g_hash_table_lookup(names->symbols, function->name) : NULL;
	if (!symbol) {
		symbol = function_printed_name(image, function);
		g_hash_table_insert(names->symbols, (char *)function->name, symbol);
	}
	return symbol;
}

static void put_frame(const Definitions *definitions, NameCache *names, GString *out,
		      const FileSums *file, uint32_t index)
{
	const StoredFrame *frame = &file->tables->frames[index];
	const ImageInfo *image = &file->tables->images[frame->image];
	name_cache_enter_image(names, definitions, file->tables, frame->image);
	Function function = stored_frame_function(file->tables, index, definitions->debug);
	const char *symbol = name_cache_symbol(names, image, &function);
	uint64_t address = stored_frame_offset(file->tables, index);
	image_info_address_of(image, frame->offset, &address);
	const SourceFrame *chain = NULL;
	size_t depth = 0;
	SourceFrame in_script = runtime_frame_place(&function, frame->offset);
	if (image->kind == IMAGE_RUNTIME) {
		chain = &in_script;
		depth = 1;
	}
	if (names->debug)
		depth = debug_image_locate(names->debug, (uint64_t)frame->offset - frame->is_return,
					   &chain);

	unsigned detail = (function.name ? FRAME_NAMED : 0) | (depth ? FRAME_LOCATED : 0) |
			  (image->holds_runtime ? FRAME_OF_RUNTIME : 0);
	put_unsigned(out, file->ids.frames[index], 8);
	put_unsigned(out, detail, 1);
	put_unsigned(out, definitions->day, 2);
	put_unsigned(out, definitions->placement, 2);
	put_unsigned(out, image->kind, 1);
	put_text(out, image->path);
	put_text(out, names->build_id);
	put_text(out, symbol);
	put_unsigned(out, function.start, 8);
	put_unsigned(out, address, 8);
	put_unsigned(out, frame->is_return, 1);
	put_calls(out, symbol, chain, depth);
}

static bool send_frames(Definitions *definitions, const FileSums *file, GError **error)
{
	g_auto(Insertion) out = insertion_start(definitions->server, TABLE_FRAMES);
	g_auto(NameCache) names = { .symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	for (uint32_t i = 0; i < file->tables->frame_count; i++) {
		/* A frame of generated code is new again once it has a name. */
		bool named = file->tables->frames[i].function != NO_FUNCTION;
		if (!is_new(definitions, hash_number(file->ids.frames[i], named)))
			continue;
		put_frame(definitions, &names, out.rows, file, i);
		if (!insertion_end_row(&out, error))
			return false;
	}
	return insertion_finish(&out, error);
}

static void put_stack(const Definitions *definitions, GString *out, const Tables *tables,
		      const ContentIds *ids, uint32_t node)
{
	put_unsigned(out, ids->stacks[node], 8);
	put_unsigned(out, definitions->day, 2);
	put_unsigned(out, definitions->placement, 2);
	uint64_t frames[STACK_MAX_DEPTH];
	size_t first = STACK_MAX_DEPTH;
	for (; node != ROOT_NODE && first > 0; node = tables->nodes[node].parent)
		frames[--first] = htole64(ids->frames[tables->nodes[node].frame]);
	put_length(out, STACK_MAX_DEPTH - first);
	put_bytes(out, &frames[first], (STACK_MAX_DEPTH - first) * sizeof *frames);
}

bool definitions_send(Definitions *definitions, const FileSums *file, GError **error)
{
	const MinuteRows *rows = &file->rows;
	forget_if_stale(definitions);
	definitions->placement = hash_text(0, reader_header(file->reader)->host);
	if (!send_frames(definitions, file, error))
		return false;
	g_auto(Insertion) out = insertion_start(definitions->server, TABLE_STACKS);
	for (uint32_t i = 0; i < rows->sums.count; i++) {
		const MinuteRow *row = intern_table_item(&rows->sums, i);
		if (row->minute < rows->first_new_minute || !row->callers ||
		    !is_new(definitions, row->callers))
			continue;
		put_stack(definitions, out.rows, file->tables, &file->ids, row->callers_node);
		if (!insertion_end_row(&out, error))
			return false;
	}
	return insertion_finish(&out, error);
}
