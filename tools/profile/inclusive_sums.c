#include "tools/profile/inclusive_sums.h"

#include "tools/profile/intern_table.h"
#include "tools/profile/keys.h"
#include "tools/profile/symbols.h"

/*
 * A "code" here is what one total is kept for: all frames and inlined calls that agree in the keys.
 * A "context" is a row without its stack. A "link" is an index plus one, or 0 for none.
 */

/* Depths leave this much room in each frame for its inlined calls. */
#define LEVELS 256

typedef struct {
	uint32_t frame, level; /* one of the calls that this code stands for */
	uint32_t on_path;      /* how often this code is on the current stack */
	uint32_t depth;
	bool listed;
	Weight weight; /* in the current context */
} Code;

typedef struct {
	uint32_t node;
	uint32_t context;
	Weight weight;
} Entry;

/* A node on the current stack. */
typedef struct {
	uint32_t node;
	uint32_t codes;
} Step;

struct InclusiveSums {
	Profile *profile;
	unsigned keys;
	InternTable code_values; /* in step with `codes` */
	GArray *codes;
	GArray *code_lists;	/* the codes of each frame, outermost first and then 0 */
	GArray *codes_of_frame; /* a link to where its list starts */
	InternTable contexts;	/* rows that differ in their stacks alone are one */
	GArray *entries;
	InternTable totals;
};

InclusiveSums *inclusive_sums_new(Profile *profile, unsigned keys)
{
	size_t values_size = __builtin_popcount(keys) * sizeof(KeyValue);
	InclusiveSums *sums = g_new(InclusiveSums, 1);
	*sums = (InclusiveSums){
		.profile = profile,
		.keys = keys,
		.code_values = intern_table_make(values_size, values_size),
		.codes = g_array_new(FALSE, FALSE, sizeof(Code)),
		.code_lists = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.codes_of_frame = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
		.contexts = intern_table_make(sizeof(ProfileRow), offsetof(ProfileRow, weight)),
		.entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
		.totals = intern_table_make(sizeof(InclusiveTotal),
					    offsetof(InclusiveTotal, row.weight))
	};
	return sums;
}

void inclusive_sums_free(InclusiveSums *sums)
{
	intern_table_clear(&sums->code_values);
	g_array_unref(sums->codes);
	g_array_unref(sums->code_lists);
	g_array_unref(sums->codes_of_frame);
	intern_table_clear(&sums->contexts);
	g_array_unref(sums->entries);
	intern_table_clear(&sums->totals);
	g_free(sums);
}

static Code *code_at(const InclusiveSums *sums, uint32_t link)
{
	return &g_array_index(sums->codes, Code, link - 1);
}

static uint32_t code_of(InclusiveSums *sums, uint32_t frame, uint32_t level)
{
	KeyValue values[KEY_COUNT], *value = values;
	for (Key key = 0; key < KEY_COUNT; key++)
		if (sums->keys & 1U << key)
			*value++ = key_of_call(sums->profile, key, frame, level);
	uint32_t code = 1 + intern_table_add(&sums->code_values, values);
	if (code > sums->codes->len)
		g_array_append_val(sums->codes,
				   ((Code){ .frame = frame, .level = level, .depth = UINT32_MAX }));
	return code;
}

/* Self time may have a code that no call has: one function's name with another's line. */
static uint32_t list_codes(InclusiveSums *sums, uint32_t frame)
{
	GArray *lists = sums->code_lists;
	uint32_t start = lists->len, self = code_of(sums, frame, SELF_LEVEL);
	size_t count = 1;
	if (key_set_tells_calls_apart(sums->keys))
		profile_frame_calls(sums->profile, frame, &count);
	bool has_self = false;
	for (uint32_t level = 0; count > 1 && level < count; level++) {
		uint32_t code = code_of(sums, frame, level);
		has_self |= code == self;
		g_array_append_val(lists, code);
	}
	if (!has_self)
		g_array_append_val(lists, self);
	g_array_append_vals(lists, &(uint32_t){ 0 }, 1);
	return start + 1;
}

static uint32_t codes_of(InclusiveSums *sums, uint32_t frame)
{
	if (frame >= sums->codes_of_frame->len)
		g_array_set_size(sums->codes_of_frame, sums->profile->frame_count);
	uint32_t *codes = &g_array_index(sums->codes_of_frame, uint32_t, frame);
	if (!*codes)
		*codes = list_codes(sums, frame);
	return *codes;
}

static const uint32_t *list_at(const InclusiveSums *sums, uint32_t link)
{
	return &g_array_index(sums->code_lists, uint32_t, link - 1);
}

/* Rows are copied as bytes, so that their padding stays zero. */
static void add_total(InclusiveSums *sums, const ProfileRow *row, const Code *code, Weight weight)
{
	InclusiveTotal key = { .level = code->level };
	memcpy(&key.row, row, sizeof *row);
	key.row.stack = code->frame;
	InclusiveTotal *total =
		intern_table_item(&sums->totals, intern_table_add(&sums->totals, &key));
	weight_add(&total->row.weight, weight);
	total->depth = code->depth;
}

void inclusive_sums_queue(InclusiveSums *sums, const ProfileRow *row, uint32_t node, Weight weight)
{
	ProfileRow context;
	memcpy(&context, row, sizeof context);
	context.stack = 0;
	Entry entry = { node, intern_table_add(&sums->contexts, &context), weight };
	g_array_append_val(sums->entries, entry);
}

void inclusive_sums_add_leaf(InclusiveSums *sums, const ProfileRow *row, Weight weight)
{
	uint32_t code = code_of(sums, sums->profile->nodes[row->stack].frame, SELF_LEVEL);
	add_total(sums, row, code_at(sums, code), weight);
}

void inclusive_sums_add_total(InclusiveSums *sums, const InclusiveTotal *total)
{
	Code *code = code_at(sums, code_of(sums, total->row.stack, total->level));
	code->depth = MIN(code->depth, total->depth);
	add_total(sums, &total->row, code, total->row.weight);
}

/*
 * Goes from each stack of a context to the next, in the order of the tree. A code gets the weight
 * that passes between its first node coming onto the stack and its last one going off.
 */
typedef struct {
	InclusiveSums *sums;
	const StackNodes *tree;
	uint32_t *heights;	/* by node: where it is in `steps` plus one, or 0 */
	GArray *codes_of_frame; /* by the tree's own frames */
	GArray *steps;		/* the current stack: the first `height` are in use */
	uint32_t height;
	Weight passed;
	GArray *listed; /* the codes met in the current context */
} Walk;

static uint32_t codes_of_node(Walk *walk, uint32_t node)
{
	const StackNodes *tree = walk->tree;
	uint32_t frame = tree->nodes[node].frame;
	if (frame >= walk->codes_of_frame->len)
		g_array_set_size(walk->codes_of_frame, 2 * frame + 1);
	uint32_t *codes = &g_array_index(walk->codes_of_frame, uint32_t, frame);
	if (!*codes)
		*codes = codes_of(walk->sums,
				  tree->map_frame ? tree->map_frame(tree->data, frame) : frame);
	return *codes;
}

static void enter_code(Walk *walk, uint32_t link, uint32_t depth)
{
	Code *code = code_at(walk->sums, link);
	code->depth = MIN(code->depth, depth);
	if (code->on_path++)
		return;
	code->weight.samples -= walk->passed.samples;
	code->weight.value -= walk->passed.value;
	if (!code->listed)
		g_array_append_val(walk->listed, link);
	code->listed = true;
}

static void leave_code(Walk *walk, uint32_t link)
{
	Code *code = code_at(walk->sums, link);
	if (!--code->on_path)
		weight_add(&code->weight, walk->passed);
}

static void climb_to(Walk *walk, uint32_t height)
{
	while (walk->height > height) {
		Step step = g_array_index(walk->steps, Step, --walk->height);
		walk->heights[step.node] = 0;
		for (const uint32_t *code = list_at(walk->sums, step.codes); *code; code++)
			leave_code(walk, *code);
	}
}

static void go_to(Walk *walk, uint32_t leaf)
{
	const StackNodes *tree = walk->tree;
	uint32_t missing = 0, shared = leaf;
	for (; shared != tree->root && !walk->heights[shared]; shared = tree->nodes[shared].parent)
		missing++;
	climb_to(walk, shared == tree->root ? 0 : walk->heights[shared]);

	uint32_t end = walk->height + missing;
	if (end > walk->steps->len)
		g_array_set_size(walk->steps, end);
	Step *steps = &g_array_index(walk->steps, Step, 0);
	for (uint32_t at = end, node = leaf; at > walk->height; node = tree->nodes[node].parent) {
		walk->heights[node] = at;
		steps[--at] = (Step){ node, codes_of_node(walk, node) };
	}
	for (; walk->height < end; walk->height++) {
		const uint32_t *codes = list_at(walk->sums, steps[walk->height].codes);
		for (uint32_t level = 0; codes[level]; level++)
			enter_code(walk, codes[level], walk->height * LEVELS + level);
	}
}

static void end_context(Walk *walk, uint32_t context)
{
	InclusiveSums *sums = walk->sums;
	climb_to(walk, 0);
	for (size_t i = 0; i < walk->listed->len; i++) {
		Code *code = code_at(sums, g_array_index(walk->listed, uint32_t, i));
		add_total(sums, intern_table_item(&sums->contexts, context), code, code->weight);
		code->weight = (Weight){ 0 };
		code->listed = false;
	}
	g_array_set_size(walk->listed, 0);
}

/*
 * Orders the entries so that those of each subtree lie together. `places` is scratch space with a
 * zero for each node, and is zeroed again afterwards.
 */
static Entry *order_by_tree(const GArray *entries, const StackNodes *tree, uint32_t *places)
{
	const Entry *first = &g_array_index(entries, Entry, 0), *end = first + entries->len;
	for (const Entry *entry = first; entry < end; entry++)
		places[entry->node]++;
	for (size_t node = tree->count; node-- > 0;)
		if (places[node] && tree->nodes[node].parent != tree->root)
			places[tree->nodes[node].parent] += places[node];

	/* Each count becomes the next free place in the node's share of its parent's. */
	uint32_t next_outermost = 0;
	for (size_t node = 0; node < tree->count; node++) {
		uint32_t parent = tree->nodes[node].parent, count = places[node];
		uint32_t *next = parent == tree->root ? &next_outermost : &places[parent];
		places[node] = *next;
		*next += count;
	}
	Entry *ordered = g_new(Entry, entries->len);
	for (const Entry *entry = first; entry < end; entry++)
		ordered[places[entry->node]++] = *entry;
	memset(places, 0, tree->count * sizeof *places);
	return ordered;
}

/* A stable sort by context, so that the entries of each stay in the order of the tree. */
static void order_by_context(InclusiveSums *sums, const Entry *by_tree)
{
	GArray *entries = sums->entries;
	g_autofree uint32_t *places = g_new0(uint32_t, sums->contexts.count + 1);
	for (size_t i = 0; i < entries->len; i++)
		places[by_tree[i].context + 1]++;
	for (size_t context = 1; context < sums->contexts.count; context++)
		places[context] += places[context - 1];
	for (size_t i = 0; i < entries->len; i++)
		g_array_index(entries, Entry, places[by_tree[i].context]++) = by_tree[i];
}

void inclusive_sums_add_tree(InclusiveSums *sums, const StackNodes *tree)
{
	GArray *entries = sums->entries;
	if (!entries->len)
		return;
	g_autofree uint32_t *by_node = g_new0(uint32_t, tree->count);
	g_autofree Entry *by_tree = order_by_tree(entries, tree, by_node);
	order_by_context(sums, by_tree);

	g_autoptr(GArray) codes_of_frame = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
	g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	Walk walk = { sums, tree, by_node, codes_of_frame, steps, .listed = listed };
	const Entry *first = &g_array_index(entries, Entry, 0), *end = first + entries->len;
	for (const Entry *entry = first; entry < end; entry++) {
		go_to(&walk, entry->node);
		weight_add(&walk.passed, entry->weight);
		if (entry + 1 == end || entry[1].context != entry->context)
			end_context(&walk, entry->context);
	}
	intern_table_clear(&sums->contexts);
	g_array_set_size(entries, 0);
}

const InclusiveTotal *inclusive_sums_totals(InclusiveSums *sums, size_t *count)
{
	InclusiveTotal *totals = sums->totals.items;
	*count = sums->totals.count;
	for (size_t i = 0; i < *count; i++)
		totals[i].depth =
			code_at(sums, code_of(sums, totals[i].row.stack, totals[i].level))->depth;
	return totals;
}
