#include "tools/debuginfo/carried_names.h"

#include "libsample/image/cursor.h"
#include "libsample/image/identity.h"

enum {
	MOST_DEPTH = 255
};

struct CarriedNames {
	GPtrArray *texts;    /* NULL, and then each in the order of its first use */
	GArray *answers;     /* of Answer */
	GArray *frames;	     /* of SourceFrame */
	GHashTable *indices; /* an offset to its answer's index, plus one */
};

typedef struct {
	Function function;
	size_t first_frame, depth;
} Answer;

struct CarriedNamesWriter {
	GByteArray *bytes;
	GHashTable *texts; /* each to its number */
	uint64_t last_offset;
};

char *carried_names_key(const ImageInfo *image)
{
	g_autofree char *build = identity_to_hex(&image->identity);
	g_autofree char *text = g_strdup_printf("%d %s %s", image->kind, build ?: "", image->path);
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* A text is its number. One that is new has the next number, and its bytes follow. */
static const char *take_text(CarriedNames *carried, Cursor *cursor, GStringChunk *strings)
{
	uint64_t number = cursor_uleb128(cursor);
	if (number == carried->texts->len)
		g_ptr_array_add(carried->texts,
				g_string_chunk_insert_const(strings, cursor_string(cursor)));
	if (number < carried->texts->len)
		return carried->texts->pdata[number];
	cursor_fail(cursor);
	return NULL;
}

static Answer take_answer(CarriedNames *carried, Cursor *cursor, uint64_t offset,
			  GStringChunk *strings)
{
	Answer answer = { .function.name = take_text(carried, cursor, strings),
			  .first_frame = carried->frames->len };
	if (answer.function.name) {
		answer.function.start = offset - cursor_uleb128(cursor);
		answer.function.size = cursor_uleb128(cursor);
		uint64_t source = cursor_uleb128(cursor);
		answer.function.source = source <= NAMES_IMPORTED || source == NAMES_GNAT
						 ? source
						 : NAMES_DEBUG_FILE;
	}
	answer.depth = cursor_uleb128(cursor);
	if (answer.depth > MOST_DEPTH)
		cursor_fail(cursor);
	for (size_t i = 0; i < answer.depth && !cursor->failed; i++) {
		SourceFrame frame = { .function = take_text(carried, cursor, strings) };
		frame.file = take_text(carried, cursor, strings);
		frame.line = cursor_uleb128(cursor);
		frame.start_line = cursor_uleb128(cursor);
		g_array_append_val(carried->frames, frame);
	}
	return answer;
}

CarriedNames *carried_names_parse(const void *data, size_t size, GStringChunk *strings)
{
	if (size > CARRIED_MOST_BYTES)
		return NULL;
	g_autoptr(CarriedNames) carried = g_new(CarriedNames, 1);
	*carried = (CarriedNames){ g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(Answer)),
				   g_array_new(FALSE, FALSE, sizeof(SourceFrame)),
				   g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(carried->texts, NULL);
	Cursor cursor = cursor_over(data, size);
	for (uint64_t offset = 0; cursor_left(&cursor);) {
		offset += cursor_uleb128(&cursor);
		Answer answer = take_answer(carried, &cursor, offset, strings);
		g_array_append_val(carried->answers, answer);
		g_hash_table_insert(carried->indices, GSIZE_TO_POINTER(offset),
				    GUINT_TO_POINTER(carried->answers->len));
	}
	return cursor.failed ? NULL : g_steal_pointer(&carried);
}

void carried_names_free(CarriedNames *carried)
{
	if (!carried)
		return;
	g_ptr_array_unref(carried->texts);
	g_array_unref(carried->answers);
	g_array_unref(carried->frames);
	g_hash_table_unref(carried->indices);
	g_free(carried);
}

static Answer answer_at(const CarriedNames *carried, uint64_t offset)
{
	void *index =
		carried ? g_hash_table_lookup(carried->indices, GSIZE_TO_POINTER(offset)) : NULL;
	return index ? g_array_index(carried->answers, Answer, GPOINTER_TO_UINT(index) - 1)
		     : (Answer){ 0 };
}

bool carried_names_function(const CarriedNames *carried, uint64_t offset, Function *function)
{
	Answer answer = answer_at(carried, offset);
	if (answer.function.name)
		*function = answer.function;
	return answer.function.name;
}

bool carried_names_locate(const CarriedNames *carried, uint64_t offset, GArray *frames)
{
	Answer answer = answer_at(carried, offset);
	if (answer.depth)
		g_array_append_vals(
			frames, &g_array_index(carried->frames, SourceFrame, answer.first_frame),
			answer.depth);
	return answer.depth;
}

bool carried_names_has_lines(const CarriedNames *carried)
{
	return carried && carried->frames->len;
}

CarriedNamesWriter *carried_names_writer_new(void)
{
	CarriedNamesWriter *writer = g_new0(CarriedNamesWriter, 1);
	writer->bytes = g_byte_array_new();
	writer->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return writer;
}

static void put_number(CarriedNamesWriter *writer, uint64_t number)
{
	do {
		uint8_t byte = (number & 0x7f) | (number > 0x7f ? 0x80 : 0);
		g_byte_array_append(writer->bytes, &byte, 1);
	} while (number >>= 7);
}

static void put_text(CarriedNamesWriter *writer, const char *text)
{
	unsigned number = text ? GPOINTER_TO_UINT(g_hash_table_lookup(writer->texts, text)) : 0;
	if (number || !text) {
		put_number(writer, number);
		return;
	}
	number = g_hash_table_size(writer->texts) + 1;
	g_hash_table_insert(writer->texts, g_strdup(text), GUINT_TO_POINTER(number));
	put_number(writer, number);
	g_byte_array_append(writer->bytes, (const uint8_t *)text, strlen(text) + 1);
}

void carried_names_writer_add(CarriedNamesWriter *writer, uint64_t offset, const Function *function,
			      const SourceFrame *chain, size_t depth)
{
	depth = depth <= MOST_DEPTH ? depth : 0;
	if (!function && !depth)
		return;
	put_number(writer, offset - writer->last_offset);
	writer->last_offset = offset;
	put_text(writer, function ? function->name : NULL);
	if (function) {
		put_number(writer, offset - function->start);
		put_number(writer, function->size);
		put_number(writer, function->source);
	}
	put_number(writer, depth);
	for (size_t i = 0; i < depth; i++) {
		put_text(writer, chain[i].function);
		put_text(writer, chain[i].file);
		put_number(writer, chain[i].line);
		put_number(writer, chain[i].start_line);
	}
}

GBytes *carried_names_writer_finish(CarriedNamesWriter *writer)
{
	g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(writer->bytes);
	g_hash_table_unref(writer->texts);
	g_free(writer);
	return g_bytes_get_size(bytes) ? g_steal_pointer(&bytes) : NULL;
}
