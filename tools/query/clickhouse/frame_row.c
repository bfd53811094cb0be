#include "tools/query/clickhouse/frame_row.h"

#include "tools/profile/builder.h"
#include "tools/profile/frame_function.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"

/* A runtime's functions are told apart by their file and first line, so those always come. */
#define FUNCTION_COLUMNS                                                                 \
	"SELECT id, detail, kind, symbol_offset, image, build_id, symbol, if(kind = 7, " \
	"files[1], ''), toUInt32(if(kind = 7, start_lines[1], 0))"
G_STATIC_ASSERT(IMAGE_RUNTIME == 7);
#define PLACE_COLUMNS ", address, is_return, functions, files, lines, start_lines"
#define BEST_ROWS " FROM frames WHERE id IN wanted ORDER BY detail DESC LIMIT 1 BY id"

static bool needs_places(const Profile *profile, const Selection *selection)
{
	return profile->detail.flags & DETAIL_ADDRESSES ||
	       selection_looks_at(selection, TEXT_SYMBOL);
}

const char *frame_row_sql(const Profile *profile, const Selection *selection)
{
	return needs_places(profile, selection) ? FUNCTION_COLUMNS PLACE_COLUMNS BEST_ROWS
						: FUNCTION_COLUMNS BEST_ROWS;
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

static uint32_t take_function(Cursor *columns, Profile *profile, GStringChunk *strings)
{
	uint8_t detail = cursor_u8(columns);
	uint8_t kind = cursor_u8(columns);
	ImageInfo image = { .kind = kind <= IMAGE_RUNTIME ? kind : IMAGE_ANONYMOUS,
			    .holds_runtime = detail & FRAME_OF_RUNTIME };
	Function function = { .start = cursor_u64(columns), .source = NAMES_IMPORTED };
	image.path = take_text(columns, strings);
	image.identity = identity_of(take_text(columns, strings));
	const char *symbol = take_text(columns, strings);
	function.name = detail & FRAME_NAMED ? symbol : NULL;
	function.file = take_text(columns, strings);
	function.first_line = cursor_u32(columns);
	return profile_add_function(profile, profile_add_image(profile, &image), &function);
}

/* Returns at least one call, the outermost first. The caller must set the name of that one. */
static Call *take_calls(Cursor *columns, GStringChunk *strings, size_t *count)
{
	size_t depth = take_length(columns);
	if (depth > STACK_MAX_DEPTH) {
		cursor_fail(columns);
		depth = 0;
	}
	Call *calls = g_new0(Call, *count = MAX(depth, 1));
	for (size_t i = 0; i < depth; i++) {
		calls[i].name = take_text(columns, strings) ?: UNKNOWN_NAME;
		calls[i].inlined = i > 0;
	}
	if (take_length(columns) != depth)
		cursor_fail(columns);
	for (size_t i = 0; i < depth; i++)
		calls[i].file = take_text(columns, strings);
	take_length(columns);
	for (size_t i = 0; i < depth; i++)
		calls[i].line = cursor_u32(columns);
	take_length(columns);
	for (size_t i = 0; i < depth; i++)
		calls[i].start_line = cursor_u32(columns);
	return calls;
}

uint32_t frame_row_take(Cursor *columns, Profile *profile, const Selection *selection,
			uint8_t *marks)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(512);
	uint32_t function = take_function(columns, profile, strings);
	*marks = 0;
	if (!needs_places(profile, selection))
		return profile_add_frame(profile, function, 0, false);

	uint64_t address = cursor_u64(columns);
	uint32_t frame = profile_add_frame(profile, function, address, cursor_u8(columns));
	size_t count;
	g_autofree Call *calls = take_calls(columns, strings, &count);
	count = selection->no_inline ? 1 : count;
	calls[0].name = profile_function_name(profile, function);
	if (profile->detail.flags & DETAIL_ADDRESSES)
		profile_set_frame_calls(profile, frame, calls, count);
	g_autofree char *label = function_label(calls[0].name, &profile->functions[function].range);
	for (const Call *call = calls; call < calls + count; call++)
		*marks |= selection_marks(selection, call->name, call == calls ? label : NULL);
	return frame;
}
