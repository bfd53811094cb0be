#include "tools/query/clickhouse/code.h"

#include "tools/profile/builder.h"
#include "tools/query/clickhouse/definition_table.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"

/* A definition's index is that of its frame in the profile or its node in `nodes`, plus one. */
struct Code {
	Profile *profile;
	const Selection *selection;
	DefinitionTable stacks, frames;
	GStringChunk *strings; /* of the frame that is being added */
	GArray *calls;
	InternTable nodes; /* of ProfileNode */
};

Code *code_new(Profile *profile, const Selection *selection)
{
	Code *code = g_new(Code, 1);
	*code = (Code){ .profile = profile,
			.selection = selection,
			.stacks = definition_table_make(),
			.frames = definition_table_make(),
			.nodes = intern_table_make(sizeof(ProfileNode), sizeof(ProfileNode)),
			.strings = g_string_chunk_new(1024),
			.calls = g_array_new(FALSE, TRUE, sizeof(Call)) };
	return code;
}

void code_free(Code *code)
{
	definition_table_clear(&code->stacks);
	definition_table_clear(&code->frames);
	g_string_chunk_free(code->strings);
	g_array_unref(code->calls);
	intern_table_clear(&code->nodes);
	g_free(code);
}

void code_want(Code *code, uint64_t leaf, uint64_t callers)
{
	definition_table_entry(&code->frames, leaf);
	if (callers)
		definition_table_entry(&code->stacks, callers);
}

static void skip_stack(Cursor *cursor)
{
	cursor_skip(cursor, take_length(cursor) * sizeof(uint64_t));
}

static void skip_texts(Cursor *cursor, size_t count)
{
	while (count--)
		cursor_skip(cursor, take_length(cursor));
}

#define FRAME_COLUMNS "detail, kind, symbol_offset, image, build_id, symbol"
#define PLACE_COLUMNS "address, is_return, functions, files, lines, start_lines"

static void skip_frame(Cursor *cursor)
{
	cursor_skip(cursor, 1 + 1 + 8);
	skip_texts(cursor, 3);
}

static void skip_frame_and_place(Cursor *cursor)
{
	skip_frame(cursor);
	cursor_skip(cursor, 8 + 1);
	skip_texts(cursor, take_length(cursor));
	skip_texts(cursor, take_length(cursor));
	cursor_skip(cursor, take_length(cursor) * sizeof(uint32_t));
	cursor_skip(cursor, take_length(cursor) * sizeof(uint32_t));
}

bool code_fetch(Code *code, ClickHouse *server, GError **error)
{
	if (!definition_table_fetch(
		    &code->stacks, server,
		    "SELECT id, frame_ids FROM stacks WHERE id IN wanted LIMIT 1 BY id", skip_stack,
		    error))
		return false;
	for (uint32_t i = 0; i < code->stacks.entries.count; i++) {
		const Definition *stack = intern_table_item(&code->stacks.entries, i);
		Cursor cursor = cursor_over(stack->row, stack->row_size);
		for (size_t depth = take_length(&cursor); depth > 0; depth--)
			definition_table_entry(&code->frames, cursor_u64(&cursor));
	}
	bool places = code->profile->detail.flags & DETAIL_ADDRESSES ||
		      selection_looks_at(code->selection, TEXT_SYMBOL);
	g_autofree char *sql =
		g_strconcat("SELECT id, " FRAME_COLUMNS, places ? ", " PLACE_COLUMNS : "",
			    " FROM frames WHERE id IN wanted LIMIT 1 BY id, detail", NULL);
	return definition_table_fetch(&code->frames, server, sql,
				      places ? skip_frame_and_place : skip_frame, error);
}

static Identity identity_of(const char *build_id)
{
	Identity identity = { .kind = build_id ? IDENTITY_BUILD_ID : IDENTITY_NONE };
	for (const char *at = build_id; at && at[0] && at[1] && identity.size < IDENTITY_MAX_SIZE;
	     at += 2)
		identity.bytes[identity.size++] =
			16 * g_ascii_xdigit_value(at[0]) + g_ascii_xdigit_value(at[1]);
	return identity;
}

static uint32_t take_function(Code *code, Cursor *cursor)
{
	bool named = cursor_u8(cursor) & FRAME_NAMED;
	uint8_t kind = cursor_u8(cursor);
	ImageInfo image = { .kind = kind <= IMAGE_RUNTIME ? kind : IMAGE_ANONYMOUS };
	Function function = { .start = cursor_u64(cursor), .source = NAMES_IMPORTED };
	image.path = take_text(cursor, code->strings);
	image.identity = identity_of(take_text(cursor, code->strings));
	const char *symbol = take_text(cursor, code->strings);
	function.name = named ? symbol : NULL;
	return profile_add_function(code->profile, profile_add_image(code->profile, &image),
				    &function);
}

/* Gives how many calls the selection shows, at least one. The first has no name yet. */
static size_t take_calls(Code *code, Cursor *cursor)
{
	size_t depth = take_length(cursor);
	g_array_set_size(code->calls, 0);
	Call *calls = (Call *)g_array_set_size(code->calls, MAX(depth, 1))->data;
	for (size_t i = 0; i < depth; i++) {
		calls[i].name = take_text(cursor, code->strings) ?: UNKNOWN_NAME;
		calls[i].inlined = i > 0;
	}
	if (take_length(cursor) != depth)
		cursor_fail(cursor);
	for (size_t i = 0; i < depth; i++)
		calls[i].file = take_text(cursor, code->strings);
	take_length(cursor);
	for (size_t i = 0; i < depth; i++)
		calls[i].line = cursor_u32(cursor);
	take_length(cursor);
	for (size_t i = 0; i < depth; i++)
		calls[i].start_line = cursor_u32(cursor);
	return code->selection->no_inline ? 1 : code->calls->len;
}

static void add_frame(Code *code, Definition *entry)
{
	Profile *profile = code->profile;
	Cursor cursor = cursor_over(entry->row, entry->row_size);
	uint32_t function = take_function(code, &cursor);
	/* Without PLACE_COLUMNS the row ends here, and the rest reads as zeros. */
	uint64_t address = cursor_u64(&cursor);
	uint32_t frame = profile_add_frame(profile, function, address, cursor_u8(&cursor));
	size_t count = take_calls(code, &cursor);
	Call *calls = (Call *)code->calls->data;
	calls[0].name = profile_function_name(profile, function);
	if (profile->detail.flags & DETAIL_ADDRESSES)
		profile_set_frame_calls(profile, frame, calls, count);
	for (const Call *call = calls; call < calls + count; call++)
		entry->marks |= selection_marks(code->selection, call->name);
	entry->index = frame + 1;
	g_string_chunk_clear(code->strings);
}

/* Adds a call to `stack`, a node plus one, and the frame's marks to `marks`. */
static uint32_t push_frame(Code *code, uint32_t stack, uint64_t id, uint8_t *marks)
{
	Definition *frame = definition_table_entry(&code->frames, id);
	if (!frame->index && frame->row)
		add_frame(code, frame);
	else if (!frame->index)
		frame->index = 1 + profile_add_marker_frame(code->profile, UNKNOWN_NAME);
	*marks |= frame->marks;
	ProfileNode node = { stack ? stack - 1 : NO_INDEX, frame->index - 1 };
	return 1 + intern_table_add(&code->nodes, &node);
}

static Definition stack_of(Code *code, uint64_t id)
{
	Definition *stack = definition_table_entry(&code->stacks, id);
	if (stack->index || !id)
		return *stack;
	Cursor cursor = cursor_over(stack->row, stack->row_size);
	size_t depth = stack->row ? take_length(&cursor) : 1;
	while (depth--)
		stack->index = push_frame(code, stack->index, cursor_u64(&cursor), &stack->marks);
	return *stack;
}

uint32_t code_stack(Code *code, uint64_t leaf, uint64_t callers)
{
	Definition stack = stack_of(code, callers);
	uint32_t node = push_frame(code, stack.index, leaf, &stack.marks) - 1;
	return selection_passes_marks(code->selection, stack.marks) ? node : NO_INDEX;
}

WeighedStacks code_tree(const Code *code)
{
	return (WeighedStacks){ .nodes = code->nodes.items,
				.count = code->nodes.count,
				.root = NO_INDEX };
}
