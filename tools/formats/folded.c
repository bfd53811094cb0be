#include "tools/formats/folded.h"

#include "tools/cli/printable.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/symbols.h"
#include "tools/profile/waiting.h"

#include <inttypes.h>

/* Stacks that print alike must be one line, so they are merged in a tree of printed words. */
typedef struct {
	uint32_t parent;
	uint32_t word;
} Path;

typedef struct {
	uint32_t comm; /* a word */
	uint32_t path;
	uint64_t truncated;
	uint64_t amount;
} Line;

typedef struct {
	Profile *profile;
	GPtrArray *words;
	GHashTable *word_numbers; /* plus one, as are the next two */
	GArray *word_of_symbol;
	uint32_t *path_of_node;
	InternTable paths, lines;
	GArray *pending;
} Folder;

static uint32_t word_for(Folder *folder, const char *name, const char *suffix)
{
	g_autofree char *bytes = g_strconcat(name && *name ? name : UNKNOWN_NAME, suffix, NULL);
	for (char *at = bytes; *at; at++)
		if (*at == ';' || g_ascii_iscntrl(*at))
			*at = '_';
	g_autofree char *word = text_as_printable(bytes);
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(folder->word_numbers, word));
	if (!number) {
		number = folder->words->len + 1;
		g_hash_table_insert(folder->word_numbers, word, GUINT_TO_POINTER(number));
		g_ptr_array_add(folder->words, g_steal_pointer(&word));
	}
	return number - 1;
}

static uint32_t word_for_symbol(Folder *folder, uint32_t index)
{
	if (index >= folder->word_of_symbol->len)
		g_array_set_size(folder->word_of_symbol, index + 1);
	uint32_t *word = &g_array_index(folder->word_of_symbol, uint32_t, index);
	if (!*word) {
		Symbol symbol = profile_symbol(folder->profile, index);
		*word = 1 + word_for(folder, symbol.name, symbol.inlined ? "_[i]" : symbol.kernel ? "_[k]" : "");
	}
	return *word - 1;
}

static uint32_t path_for(Folder *folder, uint32_t node)
{
	const ProfileNode *nodes = folder->profile->nodes;
	g_array_set_size(folder->pending, 0);
	for (; node != NO_INDEX && !folder->path_of_node[node]; node = nodes[node].parent)
		g_array_append_val(folder->pending, node);
	uint32_t path = node == NO_INDEX ? NO_INDEX : folder->path_of_node[node] - 1;
	for (size_t i = folder->pending->len; i-- > 0;) {
		node = g_array_index(folder->pending, uint32_t, i);
		size_t count;
		const Call *calls = profile_frame_calls(folder->profile, nodes[node].frame, &count);
		for (const Call *call = calls; call < calls + count; call++)
			path = intern_table_add(&folder->paths, &(Path){ path, word_for_symbol(folder, call->symbol) });
		folder->path_of_node[node] = path + 1;
	}
	return path;
}

static void write_line(Folder *folder, const Line *line, uint64_t amount, FILE *out)
{
	g_array_set_size(folder->pending, 0);
	for (uint32_t at = line->path; at != NO_INDEX;) {
		const Path *path = intern_table_item(&folder->paths, at);
		g_array_append_val(folder->pending, path->word);
		at = path->parent;
	}
	fputs_unlocked(folder->words->pdata[line->comm], out);
	if (line->truncated)
		fputs_unlocked(";" TRUNCATED_NAME, out);
	for (size_t i = folder->pending->len; i-- > 0;) {
		fputc_unlocked(';', out);
		fputs_unlocked(folder->words->pdata[g_array_index(folder->pending, uint32_t, i)], out);
	}
	fprintf(out, " %" PRIu64 "\n", amount);
}

static void fold(Folder *folder, FILE *out)
{
	const Profile *profile = folder->profile;
	const char *event = profile->events[0].name;
	bool in_time = g_str_equal(event, OFF_CPU_EVENT) || g_str_equal(event, WALL_EVENT);
	g_autofree uint32_t *comms = g_new(uint32_t, profile->thread_count);
	for (uint32_t i = 0; i < profile->thread_count; i++)
		comms[i] = word_for(folder, profile->threads[i].comm, "");
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		if (row->event != 0)
			continue;
		Line key = { comms[row->thread], path_for(folder, row->stack), row->truncated, 0 };
		Line *line = intern_table_item(&folder->lines, intern_table_add(&folder->lines, &key));
		line->amount += in_time ? row->weight.value : row->weight.samples;
	}
	for (uint32_t i = 0; i < folder->lines.count; i++) {
		const Line *line = intern_table_item(&folder->lines, i);
		uint64_t amount = in_time ? line->amount / 1000 + (line->amount % 1000 >= 500) : line->amount;
		if (amount)
			write_line(folder, line, amount, out);
	}
}

bool folded_write(Profile *profile, FILE *out, G_GNUC_UNUSED GError **error)
{
	Folder folder = { .profile = profile,
			  .words = g_ptr_array_new_with_free_func(g_free),
			  .word_numbers = g_hash_table_new(g_str_hash, g_str_equal),
			  .word_of_symbol = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
			  .path_of_node = g_new0(uint32_t, profile->node_count),
			  .paths = intern_table_make(sizeof(Path), sizeof(Path)),
			  .lines = intern_table_make(sizeof(Line), offsetof(Line, amount)),
			  .pending = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	fold(&folder, out);
	g_hash_table_unref(folder.word_numbers);
	g_ptr_array_unref(folder.words);
	g_array_unref(folder.word_of_symbol);
	g_free(folder.path_of_node);
	intern_table_clear(&folder.paths);
	intern_table_clear(&folder.lines);
	g_array_unref(folder.pending);
	return true;
}
