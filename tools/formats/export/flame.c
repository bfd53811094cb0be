#include "tools/formats/export/flame.h"

#include "tools/cli/progress.h"

enum {
	ROWS_PER_PROGRESS = 1024
};

/* The arrays of labels, and `truncated`, hold a label's index, or 0 until it is known. */
typedef struct {
	Flame *flame;
	GHashTable *label_numbers; /* FlameLabel to its index */
	GArray *symbol_labels[FLAME_MAX_SIDES];
	uint32_t *thread_labels; /* the label of each thread's process; unused in a comparison */
	uint32_t truncated;
	size_t row_count;
	Progress progress;
} Builder;

static guint hash_label(gconstpointer label)
{
	return g_str_hash(((const FlameLabel *)label)->name);
}

static gboolean same_name(gconstpointer a, gconstpointer b)
{
	const FlameLabel *left = a, *right = b;
	return left->kind == right->kind && strcmp(left->name, right->name) == 0;
}

static gboolean same_label(gconstpointer a, gconstpointer b)
{
	const FlameLabel *left = a, *right = b;
	return same_name(a, b) && left->inlined == right->inlined &&
	       strcmp(left->image, right->image) == 0;
}

static uint32_t add_label(Builder *builder, FlameLabel label)
{
	gpointer known, number;
	if (g_hash_table_lookup_extended(builder->label_numbers, &label, &known, &number)) {
		if (!g_str_equal(((FlameLabel *)known)->image, label.image))
			((FlameLabel *)known)->image = "";
		return GPOINTER_TO_UINT(number);
	}
	GPtrArray *labels = builder->flame->labels;
	FlameLabel *kept = g_new(FlameLabel, 1);
	*kept = label;
	g_hash_table_insert(builder->label_numbers, kept, GUINT_TO_POINTER(labels->len));
	g_ptr_array_add(labels, kept);
	return labels->len - 1;
}

static uint32_t label_of_symbol(Builder *builder, size_t side, uint32_t number)
{
	GArray *labels = builder->symbol_labels[side];
	if (number >= labels->len)
		g_array_set_size(labels, number + 1);
	uint32_t *label = &g_array_index(labels, uint32_t, number);
	if (*label)
		return *label;
	const Profile *profile = builder->flame->sides[side].profile;
	Symbol symbol = profile_symbol(profile, number);
	const ImageInfo *image = &profile->images[symbol.image].info;
	FlameKind kind = FLAME_USER;
	if (symbol.kernel)
		kind = FLAME_KERNEL;
	else if (image->kind == IMAGE_JIT || image->kind == IMAGE_ANONYMOUS ||
		 image->kind == IMAGE_RUNTIME)
		kind = FLAME_GENERATED;
	const char *name = builder->flame->side_count > 1 ? symbol.name : symbol.label;
	*label = add_label(builder, (FlameLabel){ name, image->path, kind, symbol.inlined });
	return *label;
}

static uint32_t heading_label(Builder *builder, uint32_t *known, const char *name, FlameKind kind)
{
	if (!*known)
		*known = add_label(builder, (FlameLabel){ name, "", kind, false });
	return *known;
}

static bool fill_path(void *data, size_t index, CallPath *path)
{
	Builder *builder = data;
	const Flame *flame = builder->flame;
	if (index % ROWS_PER_PROGRESS == 0)
		progress_update(&builder->progress, index, builder->row_count);
	size_t first_count = flame->sides[0].rows->len, side = index >= first_count;
	Profile *profile = flame->sides[side].profile;
	FlameRow drawn =
		g_array_index(flame->sides[side].rows, FlameRow, index - side * first_count);
	const ProfileRow *row = drawn.row;

	call_path_of_row(path, profile, row, flame->side_count == 1);
	path->weight = drawn.weight;
	for (size_t i = 0; i < path->count; i++)
		path->steps[i] = label_of_symbol(builder, side, path->steps[i]);
	if (row->cut)
		call_path_add(path, heading_label(builder, &builder->truncated, TRUNCATED_NAME,
						  FLAME_MARKER));
	if (flame->side_count == 1)
		call_path_add(path, heading_label(builder, &builder->thread_labels[row->thread],
						  flame_process_name(profile, row), FLAME_PROCESS));
	call_path_reverse(path);
	return true;
}

static int by_name(void *data, const CallNode *a, const CallNode *b)
{
	const GPtrArray *labels = ((const Builder *)data)->flame->labels;
	const FlameLabel *left = labels->pdata[a->symbol], *right = labels->pdata[b->symbol];
	return strcmp(left->name, right->name);
}

Flame *flame_new(const FlameSide *sides, size_t side_count, double least_percent,
		 uint32_t most_nodes)
{
	size_t row_count = sides[0].rows->len + (side_count > 1 ? sides[1].rows->len : 0);
	g_autoptr(Flame) flame = g_new(Flame, 1);
	*flame = (Flame){ sides, side_count, g_ptr_array_new_with_free_func(g_free), NULL,
			  g_new(PathEnd, row_count) };
	/* The root's label is kept out of the table, so that a process may be called "all". */
	FlameLabel all = { "all", "", FLAME_PROCESS, false };
	g_ptr_array_add(flame->labels, g_memdup2(&all, sizeof all));

	g_autoptr(GHashTable) numbers =
		g_hash_table_new(hash_label, side_count > 1 ? same_name : same_label);
	g_autoptr(GArray) of_first = g_array_new(false, true, sizeof(uint32_t));
	g_autoptr(GArray) of_second = g_array_new(false, true, sizeof(uint32_t));
	g_autofree uint32_t *of_threads = g_new0(uint32_t, sides[0].profile->thread_count);
	Builder builder = { flame,
			    numbers,
			    { of_first, of_second },
			    of_threads,
			    .row_count = row_count,
			    .progress = progress_start("Merging stacks") };
	flame->tree = call_tree_grow(&(TreePlan){ row_count, fill_path, by_name, &builder,
						  least_percent, most_nodes, flame->ends });
	progress_end(&builder.progress);
	if (!flame->tree)
		return NULL;
	flame->tree->nodes[0].symbol = 0;
	return g_steal_pointer(&flame);
}

void flame_free(Flame *flame)
{
	g_clear_pointer(&flame->tree, call_tree_free);
	g_ptr_array_unref(flame->labels);
	g_free(flame->ends);
	g_free(flame);
}

const char *flame_process_name(const Profile *profile, const ProfileRow *row)
{
	const ProfileThread *thread = &profile->threads[row->thread];
	const char *executable = profile->processes[thread->process].executable;
	return path_last_part(executable) ?: thread->comm ?: UNKNOWN_NAME;
}
