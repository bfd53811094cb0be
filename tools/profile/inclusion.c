#include "tools/profile/inclusion.h"

#include "tools/profile/intern_table.h"
#include "tools/profile/keys.h"

/* Links between things here are an index plus one, or 0. */

typedef struct {
	uint32_t frame;	  /* one of those that it stands for */
	uint32_t on_path; /* how many nodes of it lie above, during the descent */
	uint32_t depth;
	bool listed;
	Weight weight; /* in the context in hand */
} Code;

/* Rows that differ in their stacks alone. */
typedef struct {
	ProfileRow row;
	uint32_t last_entry;
} Context;

typedef struct {
	uint32_t node;
	uint32_t previous;
	Weight weight;
} Entry;

typedef struct {
	uint32_t first_child, next_sibling;
	uint32_t code;	/* once it is linked; 0 after the descent if it recurs there */
	uint32_t place; /* among the nodes of the context in hand */
} Mark;

/* A node of the context in hand. Parents come first. */
typedef struct {
	uint32_t node;
	uint32_t parent; /* a place */
	Weight weight;
} Place;

struct Inclusion {
	Profile *profile;
	unsigned keys;
	InternTable code_values; /* in step with `codes` */
	GArray *codes;
	GArray *code_of_frame;
	InternTable contexts;
	GArray *entries;
	InternTable totals;
};

Inclusion *inclusion_new(Profile *profile, unsigned keys)
{
	size_t values_size = __builtin_popcount(keys) * sizeof(KeyValue);
	Inclusion *inclusion = g_new(Inclusion, 1);
	*inclusion = (Inclusion){
		.profile = profile,
		.keys = keys,
		.code_values = intern_table_make(values_size, values_size),
		.codes = g_array_new(FALSE, FALSE, sizeof(Code)),
		.code_of_frame = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
		.contexts = intern_table_make(sizeof(Context), offsetof(ProfileRow, weight)),
		.entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
		.totals = intern_table_make(sizeof(Total), offsetof(ProfileRow, weight))
	};
	return inclusion;
}

void inclusion_free(Inclusion *inclusion)
{
	intern_table_clear(&inclusion->code_values);
	g_array_unref(inclusion->codes);
	g_array_unref(inclusion->code_of_frame);
	intern_table_clear(&inclusion->contexts);
	g_array_unref(inclusion->entries);
	intern_table_clear(&inclusion->totals);
	g_free(inclusion);
}

static Code *code_at(const Inclusion *inclusion, uint32_t link)
{
	return &g_array_index(inclusion->codes, Code, link - 1);
}

static uint32_t code_of(Inclusion *inclusion, uint32_t frame)
{
	if (frame >= inclusion->code_of_frame->len)
		g_array_set_size(inclusion->code_of_frame, inclusion->profile->frame_count);
	uint32_t *code = &g_array_index(inclusion->code_of_frame, uint32_t, frame);
	if (*code)
		return *code;
	KeyValue values[KEY_COUNT], *value = values;
	for (Key key = 0; key < KEY_COUNT; key++)
		if (inclusion->keys & 1U << key)
			*value++ = key_of_frame(inclusion->profile, key, frame);
	*code = 1 + intern_table_add(&inclusion->code_values, values);
	if (*code > inclusion->codes->len)
		g_array_append_val(inclusion->codes,
				   ((Code){ .frame = frame, .depth = UINT32_MAX }));
	return *code;
}

/* Copied as bytes, so that the padding stays zero. */
static void *find_with_stack(InternTable *table, const ProfileRow *row, uint32_t stack)
{
	ProfileRow key;
	memcpy(&key, row, sizeof key);
	key.stack = stack;
	return intern_table_item(table, intern_table_add(table, &key));
}

static void add_total(Inclusion *inclusion, const ProfileRow *row, const Code *code, Weight weight)
{
	Total *total = find_with_stack(&inclusion->totals, row, code->frame);
	weight_add(&total->row.weight, weight);
	total->depth = code->depth;
}

void inclusion_add(Inclusion *inclusion, const ProfileRow *row, uint32_t node, Weight weight)
{
	Context *context = find_with_stack(&inclusion->contexts, row, 0);
	g_array_append_val(inclusion->entries, ((Entry){ node, context->last_entry, weight }));
	context->last_entry = inclusion->entries->len;
}

void inclusion_add_leaf(Inclusion *inclusion, const ProfileRow *row, Weight weight)
{
	uint32_t code = code_of(inclusion, inclusion->profile->nodes[row->stack].frame);
	add_total(inclusion, row, code_at(inclusion, code), weight);
}

void inclusion_add_total(Inclusion *inclusion, const Total *total)
{
	Code *code = code_at(inclusion, code_of(inclusion, total->row.stack));
	code->depth = MIN(code->depth, total->depth);
	add_total(inclusion, &total->row, code, total->row.weight);
}

/* Links the nodes that are in use to their parents, and gives the first of the outermost. */
static uint32_t link_nodes(Inclusion *inclusion, const WeighedStacks *tree, Mark *marks)
{
	uint32_t outermost = 0;
	for (size_t i = 0; i < inclusion->entries->len; i++) {
		uint32_t node = g_array_index(inclusion->entries, Entry, i).node;
		for (; node != tree->root && !marks[node].code; node = tree->nodes[node].parent) {
			ProfileNode facts = tree->nodes[node];
			marks[node].code =
				code_of(inclusion,
					tree->map_frame ? tree->map_frame(tree->data, facts.frame)
							: facts.frame);
			uint32_t *first = facts.parent == tree->root
						  ? &outermost
						  : &marks[facts.parent].first_child;
			marks[node].next_sibling = *first;
			*first = node + 1;
		}
	}
	return outermost;
}

/* Takes the code from each node that has the same code above it. */
static void discount_recursion(Inclusion *inclusion, const WeighedStacks *tree, Mark *marks,
			       uint32_t link)
{
	for (uint32_t depth = 0; link;) {
		uint32_t node = link - 1;
		Code *code = code_at(inclusion, marks[node].code);
		code->on_path++;
		code->depth = MIN(code->depth, depth);
		depth++;
		for (link = marks[node].first_child; !link && node != tree->root; depth--) {
			if (--code_at(inclusion, marks[node].code)->on_path)
				marks[node].code = 0;
			link = marks[node].next_sibling;
			node = tree->nodes[node].parent;
		}
	}
}

/* Gives the place of `node`, after those of its ancestors. Place 0 is the root's. */
static uint32_t place_node(GArray *places, const WeighedStacks *tree, Mark *marks, uint32_t node)
{
	uint32_t missing = 0, known = node;
	for (; known != tree->root && !marks[known].place; known = tree->nodes[known].parent)
		missing++;
	uint32_t above = known == tree->root ? 0 : marks[known].place;
	if (!missing)
		return above;
	uint32_t first = places->len;
	g_array_set_size(places, first + missing);
	for (uint32_t place = places->len; place-- > first; node = tree->nodes[node].parent) {
		g_array_index(places, Place, place) =
			(Place){ .node = node, .parent = place == first ? above : place - 1 };
		marks[node].place = place;
	}
	return places->len - 1;
}

static void sum_context(Inclusion *inclusion, const WeighedStacks *tree, Mark *marks,
			const Context *context, GArray *places)
{
	g_array_set_size(places, 1);
	g_array_index(places, Place, 0) = (Place){ 0 };
	for (uint32_t link = context->last_entry; link;) {
		const Entry *entry = &g_array_index(inclusion->entries, Entry, link - 1);
		uint32_t place = place_node(places, tree, marks, entry->node);
		weight_add(&g_array_index(places, Place, place).weight, entry->weight);
		link = entry->previous;
	}

	g_autoptr(GPtrArray) codes = g_ptr_array_new();
	for (uint32_t i = places->len - 1; i > 0; i--) {
		const Place *place = &g_array_index(places, Place, i);
		weight_add(&g_array_index(places, Place, place->parent).weight, place->weight);
		Mark *mark = &marks[place->node];
		mark->place = 0;
		if (!mark->code)
			continue;
		Code *code = code_at(inclusion, mark->code);
		weight_add(&code->weight, place->weight);
		if (!code->listed)
			g_ptr_array_add(codes, code);
		code->listed = true;
	}
	for (size_t i = 0; i < codes->len; i++) {
		Code *code = codes->pdata[i];
		add_total(inclusion, &context->row, code, code->weight);
		code->weight = (Weight){ 0 };
		code->listed = false;
	}
}

void inclusion_sum(Inclusion *inclusion, const WeighedStacks *tree)
{
	g_autofree Mark *marks = g_new0(Mark, tree->count);
	discount_recursion(inclusion, tree, marks, link_nodes(inclusion, tree, marks));
	g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
	for (uint32_t i = 0; i < inclusion->contexts.count; i++)
		sum_context(inclusion, tree, marks, intern_table_item(&inclusion->contexts, i),
			    places);
	intern_table_clear(&inclusion->contexts);
	g_array_set_size(inclusion->entries, 0);
}

const Total *inclusion_totals(const Inclusion *inclusion, size_t *count)
{
	*count = inclusion->totals.count;
	return inclusion->totals.items;
}
