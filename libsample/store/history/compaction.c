#include "libsample/store/history/compaction.h"

#include "libsample/store/directory.h"
#include "libsample/store/format/chunk.h"
#include "libsample/store/reader.h"
#include "libsample/store/retention.h"
#include "libsample/store/session_file.h"
#include "libsample/store/summary/summary.h"
#include "libsample/store/thinning.h"

#include <fcntl.h>
#include <unistd.h>

enum {
	/*
	 * A summary gets one draw for each this many bytes of --max-size. A draw takes about 8
	 * bytes, and a session holds dozens of summaries at the least.
	 */
	ROOM_PER_DRAW = 512,
	MIN_DRAWS = 64,
	/* Less than this is read in no time. */
	MIN_WORTH_SUMMARISING = 256 << 10,
};

/* A piece that lies under no summary. */
typedef struct {
	Piece piece; /* owns its name */
	uint8_t uuid[UUID_SIZE];
	TimeRange span;
	unsigned rank; /* the level that it is grouped with, if that is above its own */
} Root;

typedef struct {
	Session *session;
	const CompactionOptions *options;
	GArray *roots; /* Root: consecutive ones that wait for more, by falling rank */
	GError *failure;
} Compaction;

static void root_clear(void *root)
{
	g_free(((Root *)root)->piece.name);
}

static Root *root_at(const Compaction *compaction, size_t index)
{
	return &g_array_index(compaction->roots, Root, index);
}

/*
 * The root that a summary of those from `first` to `end` would be. It has no name yet, and their
 * summed size.
 */
static Root joined(const Compaction *compaction, size_t first, size_t end)
{
	Root all = *root_at(compaction, first);
	for (size_t i = first + 1; i < end; i++) {
		const Root *root = root_at(compaction, i);
		all.piece.last = root->piece.last;
		all.piece.size += root->piece.size;
		all.piece.changed = MAX(all.piece.changed, root->piece.changed);
		all.span = span_join(all.span, root->span);
	}
	all.piece.name = NULL;
	all.piece.level = ++all.rank;
	return all;
}

static void warn_once(const Compaction *compaction, const char *name, const GError *cause)
{
	const CompactionOptions *options = compaction->options;
	if (g_hash_table_add(options->refused, g_strdup(name)) && options->warn && cause)
		options->warn(cause->message, options->data);
}

/*
 * Thins once if the disk is full and the session is over its size. A full disk may be the very
 * reason why the user is shrinking it.
 */
static bool thin_for_room(const Compaction *compaction, const GError *cause)
{
	const CompactionOptions *options = compaction->options;
	if (options->live || !options->bounds.max_size ||
	    !g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOSPC))
		return false;
	int directory = compaction->session->fd;
	g_auto(Pieces) pieces = { 0 };
	return pieces_list(directory, &pieces) &&
	       pieces_measure(&pieces, directory) > options->bounds.max_size &&
	       thinning_step(directory, &pieces);
}

bool compaction_fail_to_fit(const Session *session, uint64_t needed, GError **error)
{
	g_autofree char *size = g_format_size_full(needed, G_FORMAT_SIZE_IEC_UNITS);
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC,
		    "%s cannot be made that small: it needs at least %s\nGive a larger --max-size.",
		    session->path, size);
	return false;
}

static bool store_summary(Compaction *compaction, const Piece *piece, GBytes *summary)
{
	while (!session_file_store(compaction->session, piece->name, summary, piece->changed,
				   &compaction->failure)) {
		if (!thin_for_room(compaction, compaction->failure))
			return false;
		g_clear_error(&compaction->failure);
	}
	return true;
}

static GBytes *make_summary(const Compaction *compaction, size_t first, size_t end, unsigned level,
			    GError **error)
{
	const CompactionOptions *options = compaction->options;
	g_autofree const char **names = g_new(const char *, end - first);
	for (size_t i = first; i < end; i++)
		names[i - first] = root_at(compaction, i)->piece.name;
	uint64_t draws = (options->bounds.max_size ?: UINT64_MAX) / ROOM_PER_DRAW;
	SummaryRequest request = { compaction->session->fd,
				   names,
				   end - first,
				   level,
				   g_random_int(),
				   CLAMP(draws, MIN_DRAWS, SUMMARY_DRAWS),
				   options->stop };
	return summary_make(&request, error);
}

static bool is_too_long(const Compaction *compaction, TimeRange span)
{
	uint64_t max_age = compaction->options->bounds.max_age;
	return max_age && span.start &&
	       (uint64_t)(span.end - span.start) > max_age / FILES_PER_RETENTION;
}

/* Whether a writer would soon remove a summary that starts with `oldest`, along with that piece. */
static bool is_about_to_expire(const Compaction *compaction, const Root *oldest)
{
	Retention bounds = compaction->options->bounds;
	bounds.max_age -= bounds.max_age / FILES_PER_RETENTION;
	return compaction->options->live && oldest->piece.changed < retention_cutoff(bounds);
}

/* Puts one summary in place of the roots from `first` to `end`. False if none was made. */
static bool summarise(Compaction *compaction, size_t first, size_t end)
{
	const CompactionOptions *options = compaction->options;
	Root all = joined(compaction, first, end);
	g_autofree char *name = all.piece.name = piece_summary_name(&all.piece);
	if (compaction->failure || all.piece.level > SUMMARY_MAX_LEVEL ||
	    (end - first > 1 && is_too_long(compaction, all.span)) ||
	    is_about_to_expire(compaction, root_at(compaction, first)) ||
	    g_hash_table_contains(options->refused, name))
		return false;

	g_autoptr(GError) cause = NULL;
	g_autoptr(GBytes) summary = make_summary(compaction, first, end, all.piece.level, &cause);
	if (!summary && cause->domain != STORE_ERROR) {
		compaction->failure = g_steal_pointer(&cause);
		return false;
	}
	all.piece.size = summary ? g_bytes_get_size(summary) : 0;
	uint64_t max_size = options->bounds.max_size ?: UINT64_MAX;
	if (!summary || (options->live && all.piece.size > max_size / 4)) {
		warn_once(compaction, name, end - first == 1 ? cause : NULL);
		return false;
	}
	if (all.piece.size > max_size)
		return compaction_fail_to_fit(compaction->session, all.piece.size,
					      &compaction->failure);
	if (!store_summary(compaction, &all.piece, summary))
		return false;
	g_array_remove_range(compaction->roots, first, end - first);
	g_array_insert_val(compaction->roots, first, all);
	name = NULL;
	return true;
}

/*
 * For roots that one summary cannot hold: makes one for each half, and halves again where that
 * fails.
 */
static void summarise_in_parts(Compaction *compaction, size_t first, size_t end)
{
	size_t middle = first + (end - first) / 2;
	const size_t halves[][2] = { { middle, end }, { first, middle } };
	for (size_t i = 0; i < G_N_ELEMENTS(halves) && end - first > 1; i++) {
		size_t from = halves[i][0], to = halves[i][1];
		if ((to - from > 1 || !root_at(compaction, from)->piece.level) &&
		    !summarise(compaction, from, to))
			summarise_in_parts(compaction, from, to);
	}
}

/* The index of the first root that has the rank of the last. */
static size_t last_group(const Compaction *compaction)
{
	size_t first = compaction->roots->len - 1;
	while (first && root_at(compaction, first - 1)->rank == root_at(compaction, first)->rank)
		first--;
	return first;
}

/* If this fails, the group is summarised in parts and no longer waits for more roots. */
static bool summarise_last_group(Compaction *compaction)
{
	size_t first = last_group(compaction);
	if (summarise(compaction, first, compaction->roots->len))
		return true;
	summarise_in_parts(compaction, first, compaction->roots->len);
	g_array_set_size(compaction->roots, first);
	return false;
}

/* Joins the waiting roots into as few summaries as it can. For when no more will follow them. */
static void finish_roots(Compaction *compaction)
{
	GArray *roots = compaction->roots;
	uint64_t max_size = compaction->options->bounds.max_size ?: UINT64_MAX;
	while (roots->len) {
		size_t first = last_group(compaction);
		Root *last = root_at(compaction, roots->len - 1);
		bool alone = first == roots->len - 1;
		if (!first && ((alone && last->piece.level) ||
			       joined(compaction, 0, roots->len).piece.size <
				       MIN(MIN_WORTH_SUMMARISING, max_size / 64)))
			g_array_set_size(roots, 0);
		else if (alone && last->piece.level)
			last->rank = last[-1].rank;
		else
			summarise_last_group(compaction);
	}
}

static bool last_group_is_full(const Compaction *compaction)
{
	size_t first = last_group(compaction), count = compaction->roots->len - first;
	uint64_t max_size = compaction->options->bounds.max_size ?: UINT64_MAX;
	Root all = joined(compaction, first, first + count);
	/*
	 * The group is also full if one more piece like these would make it too long, or if it
	 * leaves too little room for the rest of the session.
	 */
	all.span.end +=
		MIN((all.span.end - all.span.start) / (int64_t)count, INT64_MAX - all.span.end);
	bool is_large = is_too_long(compaction, all.span) ||
			all.piece.size >= max_size / FILES_PER_RETENTION;
	return count == PIECES_PER_SUMMARY || (is_large && (count > 1 || all.piece.level == 1));
}

static bool follows(const Root *earlier, const Root *root)
{
	return earlier->piece.run == root->piece.run &&
	       earlier->piece.last + 1 == root->piece.first &&
	       memcmp(earlier->uuid, root->uuid, UUID_SIZE) == 0 && earlier->rank >= root->rank;
}

static void add_root(Compaction *compaction, const Piece *piece, Reader *reader)
{
	GArray *roots = compaction->roots;
	Root root = { *piece, .span = reader_span(reader), .rank = piece->level };
	root.piece.name = g_strdup(piece->name);
	memcpy(root.uuid, reader_header(reader)->uuid, UUID_SIZE);
	if (roots->len && !follows(root_at(compaction, roots->len - 1), &root))
		finish_roots(compaction);
	g_array_append_val(roots, root);
	while (roots->len && last_group_is_full(compaction))
		if (!summarise_last_group(compaction))
			finish_roots(compaction);
}

static void add_roots(Compaction *compaction, Pieces pieces, const Pieces *all)
{
	const CompactionOptions *options = compaction->options;
	int directory = compaction->session->fd;
	for (Piece *piece = pieces.start; piece < pieces.end && !compaction->failure;
	     piece = piece->next) {
		if (options->progress)
			options->progress(piece - all->start, all->end - all->start, options->data);
		if (thinning_remove_if_unsound(directory, piece)) {
			add_roots(compaction, piece_children(piece), all);
			continue;
		}
		g_autoptr(GError) cause = NULL;
		g_autoptr(Reader) reader =
			reader_open_at(directory, piece->name, O_NOFOLLOW, &cause);
		if (reader && !reader_is_growing(reader))
			add_root(compaction, piece, reader);
		else if (cause && !g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
			warn_once(compaction, piece->name, cause);
	}
}

bool compaction_run(Session *session, const CompactionOptions *options, GError **error)
{
	g_auto(Pieces) pieces = { 0 };
	if (!pieces_list(session->fd, &pieces))
		return store_fail(error, "list", session->path);
	/*
	 * The process that made the last summary may have been killed before it synced the
	 * directory.
	 */
	if (fsync(session->fd) != 0)
		return store_fail(error, "sync", session->path);
	pieces_measure(&pieces, session->fd);

	g_autoptr(GArray) roots = g_array_new(false, false, sizeof(Root));
	g_array_set_clear_func(roots, root_clear);
	Compaction compaction = { session, options, roots, NULL };
	add_roots(&compaction, pieces, &pieces);
	if (!options->live)
		finish_roots(&compaction);
	if (compaction.failure)
		g_propagate_error(error, compaction.failure);
	return !compaction.failure;
}
