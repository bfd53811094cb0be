#include "tools/formats/export/frame_graph.h"
#include "tools/oprofile/symbol_columns.h"

#define RULE "-------------------------------------------------------------------------------\n"

/* A caller or a callee of some row. */
typedef struct {
	const SymbolRow *row;
	bool self;
	uint64_t counts[];
} Neighbour;

/* `callers` and `callees` each map a SymbolRow to a table from other rows to their Neighbour. */
typedef struct {
	SymbolRows *rows;
	GHashTable *callers, *callees;
} Calls;

static Neighbour *neighbour_new(const Calls *calls, const SymbolRow *row)
{
	Neighbour *neighbour =
		g_malloc0(sizeof *neighbour + calls->rows->profile->event_count * sizeof(uint64_t));
	neighbour->row = row;
	return neighbour;
}

static Neighbour *neighbour_of(const Calls *calls, GHashTable *side, SymbolRow *row,
			       SymbolRow *other)
{
	GHashTable *neighbours = g_hash_table_lookup(side, row);
	if (!neighbours) {
		neighbours = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		g_hash_table_insert(side, row, neighbours);
	}
	if (!g_hash_table_contains(neighbours, other))
		g_hash_table_insert(neighbours, other, neighbour_new(calls, other));
	return g_hash_table_lookup(neighbours, other);
}

static void add_event(Calls *calls, uint32_t event)
{
	Profile *profile = calls->rows->profile;
	g_autoptr(FrameGraph) graph = frame_graph_new(profile, event);
	for (size_t i = 0; i < graph->edges->len; i++) {
		const CallEdge *edge = &g_array_index(graph->edges, CallEdge, i);
		if (edge->caller == NO_INDEX)
			continue;
		SymbolRow *caller =
			symbol_rows_get(calls->rows, NULL, profile->frames[edge->caller].function);
		SymbolRow *callee = symbol_rows_get(calls->rows, NULL,
						    profile->frames[edge->callee_frame].function);
		neighbour_of(calls, calls->callees, caller, callee)->counts[event] +=
			edge->weight.samples;
		neighbour_of(calls, calls->callers, callee, caller)->counts[event] +=
			edge->weight.samples;
	}
}

static int larger_first(const void *first, const void *second)
{
	const Neighbour *a = first, *b = second;
	if (a->counts[0] != b->counts[0])
		return a->counts[0] > b->counts[0] ? -1 : 1;
	return a->self != b->self ? a->self - b->self : strcmp(a->row->name, b->row->name);
}

static GList *neighbours_of(GHashTable *side, const SymbolRow *row)
{
	GHashTable *neighbours = g_hash_table_lookup(side, row);
	return neighbours ? g_hash_table_get_values(neighbours) : NULL;
}

static void put_neighbours(SymbolColumns *columns, const SymbolRows *rows, const GList *neighbours)
{
	g_autofree uint64_t *sums = g_new0(uint64_t, columns->class_count);
	g_autofree uint64_t *running = g_new0(uint64_t, columns->class_count);
	for (const GList *link = neighbours; link; link = link->next)
		for (uint32_t i = 0; i < columns->class_count; i++)
			sums[i] += ((Neighbour *)link->data)->counts[i];
	for (const GList *link = neighbours; link; link = link->next) {
		const Neighbour *neighbour = link->data;
		symbol_columns_put(
			columns, &(SymbolLine){ neighbour->row, neighbour->counts,
						rows->report->global_percent ? rows->totals : sums,
						running, .indented = true,
						.suffix = neighbour->self ? " [self]" : NULL });
	}
}

/* The largest caller and the largest callee stand next to the symbol. */
static void put_block(SymbolColumns *columns, const Calls *calls, const SymbolRow *row,
		      uint64_t *running)
{
	g_autofree Neighbour *self = neighbour_new(calls, row);
	self->self = true;
	memcpy(self->counts, row->counts, columns->class_count * sizeof(uint64_t));
	g_autoptr(GList) callers =
		g_list_reverse(g_list_sort(neighbours_of(calls->callers, row), larger_first));
	g_autoptr(GList) callees =
		g_list_sort(g_list_prepend(neighbours_of(calls->callees, row), self), larger_first);
	put_neighbours(columns, calls->rows, callers);
	symbol_columns_put(columns, &(SymbolLine){ row, row->counts, calls->rows->totals,
						   .running = running });
	put_neighbours(columns, calls->rows, callees);
	fputs(RULE, columns->out);
}

void old_report_calls(const OldReport *report, Profile *profile, FILE *out)
{
	/* A symbol that the options leave out has no block, but is still a caller and a callee. */
	OldReport everything = *report;
	char *none[] = { NULL };
	everything.symbols.included = everything.symbols.excluded = none;
	g_autoptr(SymbolRows) rows = symbol_rows_new(&everything, profile, false);
	g_autoptr(GHashTable) callers =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	g_autoptr(GHashTable) callees =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	Calls calls = { rows, callers, callees };
	for (uint32_t event = 0; event < profile->event_count; event++)
		add_event(&calls, event);
	symbol_rows_sort(rows);

	SymbolColumns columns = symbol_columns_start(rows, false, out);
	g_autofree uint64_t *running = g_new0(uint64_t, profile->event_count);
	fputs(RULE, out);
	for (size_t i = 0; i < rows->rows->len; i++) {
		const SymbolRow *row = rows->rows->pdata[i];
		if (symbol_rows_shows(rows, row) &&
		    symbol_options_allow(&report->symbols, row->name))
			put_block(&columns, &calls, row, running);
	}
}
