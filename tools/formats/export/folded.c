#include "tools/formats/export/folded.h"

#include "tools/cli/printable.h"
#include "tools/profile/call_path.h"
#include "tools/profile/counters.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"

#include <inttypes.h>
#include <xxhash.h>

enum {
	CHUNK_SIZE = 1 << 16
};

/* Stacks that print alike must be one line. A hash of 128 bits stands for the words of one. */
typedef struct {
	XXH128_hash_t hash;
	const ProfileRow *row; /* any one of the rows that print as this line */
	uint64_t amount;
} Line;

typedef struct {
	Profile *profile;
	GPtrArray *words;
	GHashTable *word_numbers; /* indexes of `words` plus one, as in the next two */
	GArray *word_of_symbol;
	uint32_t *word_of_thread;
	uint32_t truncated_word;
	CallPath spelling; /* the words of the row in hand, the leaf first */
} FoldedWriter;

static uint32_t word_for(FoldedWriter *writer, const char *name, const char *suffix)
{
	g_autofree char *bytes = g_strconcat(name && *name ? name : UNKNOWN_NAME, suffix, NULL);
	for (char *at = bytes; *at; at++)
		if (*at == ';' || g_ascii_iscntrl(*at))
			*at = '_';
	g_autofree char *word = text_as_printable(bytes);
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->word_numbers, word));
	if (!number) {
		number = writer->words->len + 1;
		g_hash_table_insert(writer->word_numbers, word, GUINT_TO_POINTER(number));
		g_ptr_array_add(writer->words, g_steal_pointer(&word));
	}
	return number - 1;
}

static uint32_t word_for_symbol(FoldedWriter *writer, uint32_t index)
{
	if (index >= writer->word_of_symbol->len)
		g_array_set_size(writer->word_of_symbol, index + 1);
	uint32_t *word = &g_array_index(writer->word_of_symbol, uint32_t, index);
	if (!*word) {
		Symbol symbol = profile_symbol(writer->profile, index);
		*word = 1 + word_for(writer, symbol.name,
				     symbol.inlined  ? "_[i]"
				     : symbol.kernel ? "_[k]"
						     : "");
	}
	return *word - 1;
}

static void spell(FoldedWriter *writer, const ProfileRow *row)
{
	Profile *profile = writer->profile;
	CallPath *path = &writer->spelling;
	call_path_of_row(path, profile, row, true);
	for (size_t i = 0; i < path->count; i++)
		path->steps[i] = word_for_symbol(writer, path->steps[i]);
	if (row->cut)
		call_path_add(path, writer->truncated_word);
	uint32_t *comm = &writer->word_of_thread[row->thread];
	if (!*comm)
		*comm = 1 + word_for(writer, profile->threads[row->thread].comm, "");
	call_path_add(path, *comm - 1);
}

static InternTable merge_rows(FoldedWriter *writer, bool by_value)
{
	const Profile *profile = writer->profile;
	InternTable lines = intern_table_make(sizeof(Line), sizeof(XXH128_hash_t));
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		if (row->event != 0)
			continue;
		spell(writer, row);
		XXH128_hash_t hash = XXH3_128bits(writer->spelling.steps,
						  writer->spelling.count * sizeof(uint32_t));
		Line *line = intern_table_item(&lines, intern_table_add(&lines, &hash));
		line->row = row;
		line->amount += by_value ? row->weight.value : row->weight.samples;
	}
	return lines;
}

static void write_lines(FoldedWriter *writer, FILE *out)
{
	const ProfileEvent *event = &writer->profile->events[0];
	bool by_value = writer->profile->detail.flags & DETAIL_BY_VALUE || event_is_bytes(event) ||
			g_str_equal(event->name, OFF_CPU_EVENT) ||
			g_str_equal(event->name, WALL_EVENT);
	bool in_time = by_value && g_strcmp0(event->unit, "ns") == 0;
	g_auto(InternTable) lines = merge_rows(writer, by_value);
	g_autoptr(GString) text = g_string_new(NULL);
	for (uint32_t i = 0; i < lines.count; i++) {
		const Line *line = intern_table_item(&lines, i);
		uint64_t amount =
			in_time ? line->amount / 1000 + (line->amount % 1000 >= 500) : line->amount;
		if (!amount)
			continue;
		spell(writer, line->row);
		for (size_t at = writer->spelling.count; at-- > 0;) {
			g_string_append(text, writer->words->pdata[writer->spelling.steps[at]]);
			g_string_append_c(text, at ? ';' : ' ');
		}
		g_string_append_printf(text, "%" PRIu64 "\n", amount);
		/* Lines are long, so stdio's buffer would fill at every other one. */
		if (text->len >= CHUNK_SIZE) {
			fwrite(text->str, 1, text->len, out);
			g_string_truncate(text, 0);
		}
	}
	fwrite(text->str, 1, text->len, out);
}

bool folded_write(Profile *profile, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) word_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) word_of_symbol = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	g_autofree uint32_t *word_of_thread = g_new0(uint32_t, profile->thread_count);
	FoldedWriter writer = { profile,	words,		word_numbers,
				word_of_symbol, word_of_thread, .spelling = { 0 } };
	writer.truncated_word = word_for(&writer, TRUNCATED_NAME, "");
	write_lines(&writer, out);
	call_path_clear(&writer.spelling);
	return true;
}
