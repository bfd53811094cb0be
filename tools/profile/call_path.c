#include "tools/profile/call_path.h"

#include "tools/profile/waiting.h"

void call_path_clear(CallPath *path)
{
	g_free(path->steps);
	g_clear_pointer(&path->places, g_array_unref);
}

void call_path_add(CallPath *path, uint32_t step)
{
	if (path->count == path->room) {
		path->room = 2 * path->room + 1;
		path->steps = g_renew(uint32_t, path->steps, path->room);
	}
	path->steps[path->count++] = step;
}

static void start(CallPath *path, Weight weight)
{
	path->count = 0;
	path->self = NO_STEP;
	path->weight = weight;
}

static void add_frame(CallPath *path, Profile *profile, uint32_t frame, bool inlines, bool has_self)
{
	size_t innermost = path->count;
	if (inlines) {
		size_t count;
		const Call *calls = profile_frame_calls(profile, frame, &count);
		while (count--)
			call_path_add(path, calls[count].symbol);
	} else {
		call_path_add(path, profile_frame_symbol(profile, frame));
	}
	if (has_self && path->self == NO_STEP)
		path->self = profile->detail.rules.inlined_self ? innermost : path->count - 1;
}

void call_path_of_row(CallPath *path, Profile *profile, const ProfileRow *row, bool inlines)
{
	start(path, row->weight);
	uint32_t self = profile_row_frame(profile, row);
	for (uint32_t node = row->stack; node != NO_INDEX; node = profile->nodes[node].parent) {
		uint32_t frame = profile->nodes[node].frame;
		add_frame(path, profile, frame, inlines, frame == self);
	}
}

void call_path_of_arc(CallPath *path, Profile *profile, const ProfileArc *arc)
{
	start(path, arc->weight);
	add_frame(path, profile, arc->callee, true, true);
	add_frame(path, profile, arc->caller, true, false);
}

void call_path_reverse(CallPath *path)
{
	for (size_t low = 0, high = path->count; low + 1 < high; low++) {
		uint32_t step = path->steps[low];
		path->steps[low] = path->steps[--high];
		path->steps[high] = step;
	}
	if (path->self != NO_STEP)
		path->self = path->count - 1 - path->self;
}

void call_path_drop_first(CallPath *path, size_t count)
{
	path->count -= count;
	memmove(path->steps, path->steps + count, path->count * sizeof *path->steps);
	path->self = path->self == NO_STEP || path->self < count ? NO_STEP : path->self - count;
}

/*
 * A symbol's first and last index in the path. Either may be left from an earlier path, so it
 * counts only if the symbol is still there.
 */
typedef struct {
	uint32_t first, last;
} Places;

static Places *places_of(CallPath *path, uint32_t symbol)
{
	if (symbol >= path->places->len)
		g_array_set_size(path->places, 2 * symbol + 1);
	return &g_array_index(path->places, Places, symbol);
}

void call_path_fold_recursion(CallPath *path)
{
	if (!path->places)
		path->places = g_array_new(FALSE, TRUE, sizeof(Places));
	uint32_t *steps = path->steps;
	uint32_t self = path->self == NO_STEP ? NO_INDEX : steps[path->self];
	uint32_t kept = 0, newest = 0; /* the place of the last symbol that was new */
	for (size_t i = 0; i < path->count; i++) {
		uint32_t symbol = steps[i];
		Places *places = places_of(path, symbol);
		if (places->first >= kept || steps[places->first] != symbol)
			newest = places->first = kept;
		else if (places->last >= newest && places->last < kept &&
			 steps[places->last] == symbol)
			kept = places->last;
		places->last = kept;
		steps[kept++] = symbol;
	}
	path->count = kept;
	for (size_t i = 0; i < kept; i++)
		if (steps[i] == self)
			path->self = i;
}
