#include "tools/formats/export/symbol_order.h"

#include "tools/formats/export/frame_graph.h"
#include "tools/formats/export/main_image.h"
#include "tools/formats/export/plain_symbol.h"

typedef struct {
	const char *name;
	uint64_t self, calling;
} Entry;

static bool is_linker_symbol(const Function *function)
{
	return function->name && function->source != NAMES_PLT && is_plain_symbol(function->name);
}

static int hottest_first(const void *left, const void *right)
{
	const Entry *a = left, *b = right;
	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	if (a->calling != b->calling)
		return a->calling > b->calling ? -1 : 1;
	return g_strcmp0(a->name, b->name);
}

/* Gives an entry for each function. A caller ran too, even if no sample fell in it. */
static Entry *weigh_functions(Profile *profile)
{
	Entry *entries = g_new0(Entry, profile->function_count);
	g_autoptr(FrameGraph) graph = frame_graph_new(profile, 0);
	for (uint32_t frame = 0; frame < profile->frame_count; frame++)
		entries[profile->frames[frame].function].self += graph->self[frame].value;
	for (size_t i = 0; i < graph->edges->len; i++) {
		const CallEdge *edge = &g_array_index(graph->edges, CallEdge, i);
		if (edge->caller != NO_INDEX)
			entries[profile->frames[edge->caller].function].calling +=
				edge->weight.value;
	}
	return entries;
}

bool symbol_order_write(Profile *profile, FILE *out, GError **error)
{
	uint32_t image = profile_main_image(profile);
	g_autofree Entry *entries = weigh_functions(profile);
	size_t count = 0;
	for (uint32_t i = 0; image != NO_INDEX && i < profile->function_count; i++) {
		const ProfileFunction *function = &profile->functions[i];
		if (function->image == image && is_linker_symbol(&function->range) &&
		    (entries[i].self || entries[i].calling))
			entries[count++] = (Entry){ function->range.name, entries[i].self,
						    entries[i].calling };
	}
	if (count == 0) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "no program or library has samples in named functions\n"
			    "Record a build that is not stripped.");
		return false;
	}
	qsort(entries, count, sizeof *entries, hottest_first);
	g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < count; i++)
		if (g_hash_table_add(written, (char *)entries[i].name))
			fprintf(out, "%s\n", entries[i].name);
	return true;
}
