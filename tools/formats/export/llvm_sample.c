/*
 * A function is "name:total:entries", and under it "offset.discriminator: samples callee:count" for
 * each line, counted from the function's first. An inlined call is "offset.discriminator:
 * name:total", with its own lines one space further in.
 */
#include "tools/formats/export/llvm_sample.h"

#include "tools/debuginfo/kept_builds.h"
#include "tools/formats/export/frame_graph.h"
#include "tools/formats/export/main_image.h"
#include "tools/formats/export/plain_symbol.h"
#include "tools/profile/builder.h"

#include <inttypes.h>

typedef enum {
	ITEM_FUNCTION,
	ITEM_LINE,
	ITEM_INLINED,
	ITEM_CALLEE, /* of a line */
} ItemKind;

typedef struct {
	ItemKind kind;
	uint32_t offset, discriminator;
	const char *name;
	uint64_t samples;
	uint64_t entries; /* of a function: the samples on its first instruction */
	GTree *children;  /* a set of Item */
} Item;

static int compare_items(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	const Item *a = left, *b = right;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	if (a->discriminator != b->discriminator)
		return a->discriminator < b->discriminator ? -1 : 1;
	return g_strcmp0(a->name, b->name);
}

static void item_free(void *data)
{
	Item *item = data;
	g_tree_unref(item->children);
	g_free(item);
}

static GTree *children_new(void)
{
	return g_tree_new_full(compare_items, NULL, item_free, NULL);
}

static Item *child_of(GTree *children, Item wanted)
{
	Item *item = g_tree_lookup(children, &wanted);
	if (!item) {
		item = g_memdup2(&wanted, sizeof wanted);
		item->children = children_new();
		g_tree_insert(children, item, item);
	}
	return item;
}

/*
 * clang packs several numbers into a discriminator: the block's own, and then how many copies of
 * the block one pass stands for. Each takes 1 bit for 0, else 7 or 14. This takes off the first.
 */
static uint32_t take_number(uint32_t *packed)
{
	uint32_t bits = *packed;
	if (bits & 1) {
		*packed >>= 1;
		return 0;
	}
	bool is_long = bits & 0x40;
	*packed >>= is_long ? 14 : 7;
	return (bits >> 1 & 0x1f) | (is_long ? bits >> 2 & 0xfe0 : 0);
}

static Item item_at(ItemKind kind, const SourceFrame *place, const char *name)
{
	uint32_t packed = place->discriminator;
	return (Item){ .kind = kind,
		       .offset = (place->line - place->declared_line) & UINT16_MAX,
		       .discriminator = take_number(&packed),
		       .name = name };
}

static uint32_t copies_at(const SourceFrame *place)
{
	uint32_t packed = place->discriminator;
	take_number(&packed);
	return take_number(&packed) ?: 1;
}

/*
 * Sets `chain` to a frame's inlined calls, the innermost first, and gives their number. Gives 0 if
 * the format cannot hold their names.
 */
static size_t chain_of(Profile *profile, uint32_t frame, const SourceFrame **chain)
{
	const ProfileFrame *place = &profile->frames[frame];
	DebugImage *image =
		profile_debug_image(profile, profile_frame_function(profile, frame)->image);
	size_t count =
		image ? debug_image_locate(image, place->offset - place->is_return, chain) : 0;
	for (size_t i = 0; i < count; i++)
		if (!(*chain)[i].linkage_name || !is_plain_symbol((*chain)[i].linkage_name))
			return 0;
	return count;
}

/* With -gline-tables-only, debug info has no mangled names. */
static const char *name_of_function(Profile *profile, uint32_t frame, const SourceFrame *outermost)
{
	const char *symbol = profile_frame_function(profile, frame)->range.name;
	if (!symbol || !g_str_has_prefix(symbol, "_Z") || !is_plain_symbol(symbol) ||
	    g_str_has_prefix(outermost->linkage_name, "_Z"))
		return outermost->linkage_name;
	g_autofree char *whole_function = g_strndup(symbol, strcspn(symbol, "."));
	return profile_intern(profile, whole_function);
}

/* Gives the innermost function or inlined call, after adding `samples` to each on the way. */
static Item *descend(GTree *functions, const char *name, const SourceFrame *chain, size_t count,
		     uint64_t samples)
{
	Item *item = child_of(functions, (Item){ .kind = ITEM_FUNCTION, .name = name });
	item->samples += samples;
	for (size_t level = count - 1; level > 0; level--) {
		item = child_of(item->children, item_at(ITEM_INLINED, &chain[level],
							chain[level - 1].linkage_name));
		item->samples += samples;
	}
	return item;
}

/* A line stands for how often it ran, so it gets its hottest instruction's count, not the sum. */
static void add_samples(GTree *functions, Profile *profile, uint32_t frame, uint64_t samples)
{
	const SourceFrame *chain;
	size_t count = chain_of(profile, frame, &chain);
	if (count == 0)
		return;
	const char *name = name_of_function(profile, frame, &chain[count - 1]);
	samples *= copies_at(chain);
	Item *holder = descend(functions, name, chain, count, samples);
	if (profile->frames[frame].offset == profile_frame_function(profile, frame)->range.start)
		child_of(functions, (Item){ .kind = ITEM_FUNCTION, .name = name })->entries +=
			samples;
	if (!chain->line)
		return;
	Item *line = child_of(holder->children, item_at(ITEM_LINE, chain, NULL));
	line->samples = MAX(line->samples, samples);
}

/*
 * To the compiler, a line with a count of 0 never ran. So a call is listed only on a line that has
 * samples of its own.
 */
static void add_call(GTree *functions, Profile *profile, const CallEdge *edge, uint64_t samples)
{
	const Function *callee = &profile_frame_function(profile, edge->callee_frame)->range;
	const SourceFrame *chain;
	size_t count = chain_of(profile, edge->caller, &chain);
	if (count == 0 || !callee->name || callee->source == NAMES_PLT ||
	    !is_plain_symbol(callee->name))
		return;
	Item wanted = { .kind = ITEM_FUNCTION,
			.name = name_of_function(profile, edge->caller, &chain[count - 1]) };
	Item *item = g_tree_lookup(functions, &wanted);
	for (size_t level = count; item && level-- > 0;) {
		wanted = level ? item_at(ITEM_INLINED, &chain[level], chain[level - 1].linkage_name)
			       : item_at(ITEM_LINE, chain, NULL);
		item = g_tree_lookup(item->children, &wanted);
	}
	if (item)
		child_of(item->children, (Item){ .kind = ITEM_CALLEE, .name = callee->name })
			->samples += samples;
}

typedef struct {
	FILE *out;
	int depth;
} Output;

static gboolean write_item(void *key, G_GNUC_UNUSED void *value, void *data)
{
	const Item *item = key;
	const Output *output = data;
	FILE *out = output->out;
	if (item->kind == ITEM_LINE || item->kind == ITEM_INLINED) {
		fprintf(out, "%*s%u", output->depth, "", item->offset);
		if (item->discriminator)
			fprintf(out, ".%u", item->discriminator);
		fputc(':', out);
	}
	if (item->kind == ITEM_FUNCTION)
		fprintf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", item->name, item->samples,
			item->entries);
	else if (item->kind == ITEM_LINE)
		fprintf(out, " %" PRIu64, item->samples);
	else
		fprintf(out, " %s:%" PRIu64 "%s", item->name, item->samples,
			item->kind == ITEM_INLINED ? "\n" : "");
	g_tree_foreach(item->children, write_item, &(Output){ out, output->depth + 1 });
	if (item->kind == ITEM_LINE)
		fputc('\n', out);
	return FALSE;
}

/* The program, and the libraries that may be built with it. */
static bool is_wanted(const Profile *profile, uint32_t frame, uint32_t main_image)
{
	const ImageInfo *image = &profile_frame_image(profile, frame)->info;
	return profile_frame_function(profile, frame)->image == main_image ||
	       (image->kind == IMAGE_USER && !path_is_of_system(image->path));
}

bool llvm_sample_write(Profile *profile, FILE *out, GError **error)
{
	uint32_t main_image = profile_main_image(profile);
	g_autoptr(FrameGraph) graph = frame_graph_new(profile, 0);
	g_autoptr(GTree) functions = children_new();
	for (uint32_t frame = 0; frame < profile->frame_count; frame++)
		if (graph->self[frame].samples && is_wanted(profile, frame, main_image))
			add_samples(functions, profile, frame, graph->self[frame].samples);
	for (size_t i = 0; i < graph->edges->len; i++) {
		const CallEdge *edge = &g_array_index(graph->edges, CallEdge, i);
		if (edge->caller != NO_INDEX && is_wanted(profile, edge->caller, main_image) &&
		    is_wanted(profile, edge->callee_frame, main_image))
			add_call(functions, profile, edge, edge->weight.samples);
	}
	if (g_tree_nnodes(functions) == 0) {
		g_set_error(
			error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			"no sample in the program has a source line\n"
			"Build it with -g -fdebug-info-for-profiling, or give its debug file with "
			"--symbol-path.");
		return false;
	}
	g_tree_foreach(functions, write_item, &(Output){ out, 0 });
	return true;
}
