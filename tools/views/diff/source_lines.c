#include "tools/views/diff/source_lines.h"

#include "tools/profile/intern_table.h"
#include "tools/profile/symbols.h"
#include "tools/query/query.h"

/* Less than this part of a side may lack lines without changing the picture. */
#define NOTABLE_PART 0.005

typedef struct {
	Profile *profile;
	bool *has_lines;    /* by image */
	GHashTable *names;  /* of the images and functions that have lines */
	GHashTable *others; /* of the images that have none */
} KnownLines;

static void known_lines_clear(KnownLines *known)
{
	g_free(known->has_lines);
	g_hash_table_unref(known->names);
	g_hash_table_unref(known->others);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KnownLines, known_lines_clear)

static KnownLines known_lines_of(Profile *profile)
{
	KnownLines known = { profile, g_new0(bool, profile->image_count),
			     g_hash_table_new(g_str_hash, g_str_equal),
			     g_hash_table_new(g_str_hash, g_str_equal) };
	for (uint32_t frame = 0; frame < profile->frame_count; frame++) {
		size_t count;
		const Call *calls = profile_frame_calls(profile, frame, &count);
		if (!calls[count - 1].line)
			continue;
		known.has_lines[profile_frame_function(profile, frame)->image] = true;
		g_hash_table_add(known.names, (char *)calls[0].name);
	}
	for (uint32_t i = 0; i < profile->image_count; i++) {
		/* An image may have lines, though all its samples fell where there is none. */
		DebugImage *debug = known.has_lines[i] ? NULL : profile_debug_image(profile, i);
		known.has_lines[i] |= debug && debug_image_has_lines(debug);
		g_hash_table_add(known.has_lines[i] ? known.names : known.others,
				 (char *)profile->images[i].name);
	}
	return known;
}

/* The other side may be a program of another name. */
static bool has_lines_for(const KnownLines *known, const char *image, const char *function)
{
	return !g_hash_table_contains(known->others, image) &&
	       (g_hash_table_contains(known->names, image) ||
		g_hash_table_contains(known->names, function));
}

static bool check_side(const KnownLines *side, const char *side_name, const KnownLines *other,
		       GError **error)
{
	Profile *profile = side->profile;
	g_autofree uint64_t *unmatched = g_new0(uint64_t, profile->image_count);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		uint32_t function = profile->frames[profile->nodes[row->stack].frame].function;
		uint32_t image = profile->functions[function].image;
		if (side->has_lines[image] ||
		    !has_lines_for(other, profile->images[image].name,
				   profile_function_name(profile, function)))
			continue;
		unmatched[image] += row->weight.value;
		if ((double)unmatched[image] <=
		    NOTABLE_PART * (double)profile->events[row->event].total.value)
			continue;
		g_set_error(
			error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
			"cannot compare by line or file: %s has no source lines for %s, and the "
			"other side has\nGive that build, made with -g, with --symbol-path. Or "
			"compare --by symbol.",
			side_name, profile->images[image].info.path);
		return false;
	}
	return true;
}

bool source_lines_check(Profile *before, Profile *after, GError **error)
{
	g_auto(KnownLines) old = known_lines_of(before);
	g_auto(KnownLines) new = known_lines_of(after);
	return check_side(&old, "the baseline", &new, error) &&
	       check_side(&new, "the new profile", &old, error);
}

typedef struct {
	const char *file;
	uint64_t line;
	uint64_t now; /* the line in the new profile; not part of the key */
} Move;

struct MovedLines {
	InternTable moves;
};

enum {
	AMBIGUOUS = UINT32_MAX /* as for overloads, which share a name */
};

static char *function_key(const Call *call)
{
	return g_strconcat(path_last_part(call->file), "/", call->name, NULL);
}

/* The first line of each function, by function_key(). */
static GHashTable *start_lines_of(Profile *profile)
{
	GHashTable *starts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (uint32_t frame = 0; frame < profile->frame_count; frame++) {
		size_t count;
		const Call *calls = profile_frame_calls(profile, frame, &count);
		for (const Call *call = calls; call < calls + count; call++) {
			if (!call->file || !call->start_line)
				continue;
			char *key = function_key(call);
			uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(starts, key));
			uint32_t start =
				known && known != call->start_line ? AMBIGUOUS : call->start_line;
			g_hash_table_insert(starts, key, GUINT_TO_POINTER(start));
		}
	}
	return starts;
}

static void add_move(MovedLines *moved, const Call *call, GHashTable *old, GHashTable *new)
{
	g_autofree char *key = function_key(call);
	uint32_t was = GPOINTER_TO_UINT(g_hash_table_lookup(old, key));
	uint32_t is = GPOINTER_TO_UINT(g_hash_table_lookup(new, key));
	if (!was || !is || was == is || was == AMBIGUOUS || is == AMBIGUOUS || call->line < was)
		return;
	uint32_t index = intern_table_add(&moved->moves, &(Move){ call->file, call->line, 0 });
	((Move *)intern_table_item(&moved->moves, index))->now = (uint64_t)call->line - was + is;
}

MovedLines *moved_lines_new(Profile *before, Profile *after)
{
	MovedLines *moved = g_new(MovedLines, 1);
	moved->moves = intern_table_make(sizeof(Move), offsetof(Move, now));
	g_autoptr(GHashTable) old = start_lines_of(before);
	g_autoptr(GHashTable) new = start_lines_of(after);
	for (uint32_t frame = 0; frame < before->frame_count; frame++) {
		size_t count;
		const Call *calls = profile_frame_calls(before, frame, &count);
		for (const Call *call = calls; call < calls + count; call++)
			if (call->file && call->start_line)
				add_move(moved, call, old, new);
	}
	return moved;
}

void moved_lines_free(MovedLines *moved)
{
	intern_table_clear(&moved->moves);
	g_free(moved);
}

uint64_t moved_lines_get(MovedLines *moved, const char *file, uint64_t line)
{
	uint32_t index = intern_table_add(&moved->moves, &(Move){ file, line, 0 });
	return ((const Move *)intern_table_item(&moved->moves, index))->now ?: line;
}
