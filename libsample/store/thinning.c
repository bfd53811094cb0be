#include "libsample/store/thinning.h"

#include "libsample/store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/*
 * Returns the bytes that it freed. A piece that cannot be removed is marked gone too, so that it is
 * not tried again.
 */
static uint64_t remove_piece(int directory, Piece *piece)
{
	if (piece->gone)
		return 0;
	piece->gone = true;
	return unlinkat(directory, piece->name, 0) == 0 || errno == ENOENT ? piece->size : 0;
}

static uint64_t remove_all(int directory, Pieces pieces)
{
	uint64_t freed = 0;
	for (Piece *piece = pieces.end; piece > pieces.start; piece--)
		freed += remove_piece(directory, piece - 1);
	return freed;
}

static bool has_nothing_under(const Piece *piece)
{
	for (const Piece *under = piece + 1; under < piece->next; under++)
		if (!under->gone)
			return false;
	return true;
}

/* Whether its children hold all that it does, and are the finest pieces left. */
static bool can_be_thinned(Piece *piece)
{
	if (!piece->has_all_children || piece->gone)
		return false;
	for (Piece *child = piece + 1; child < piece->next; child = child->next)
		if (child->has_all_children)
			return false;
	return true;
}

typedef enum {
	SOUND,
	UNSOUND,
	UNREAD, /* for a cause that may pass, or by a tally that is too old */
} Soundness;

static Soundness check_summary(int directory, const Piece *summary)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Reader) reader = reader_open_at(directory, summary->name, O_NOFOLLOW, &error);
	if (!reader || !reader_load(reader, (TimeRange){ 0, 0 }, 0, &error))
		return error->domain == STORE_ERROR && error->code != STORE_ERROR_VERSION ? UNSOUND
											  : UNREAD;
	g_autoptr(Reader) child = reader_open_at(directory, summary[1].name, O_NOFOLLOW, NULL);
	bool foreign = child && memcmp(reader_header(child)->uuid, reader_header(reader)->uuid,
				       UUID_SIZE) != 0;
	return foreign || reader_damage(reader) ? UNSOUND : SOUND;
}

bool thinning_remove_if_unsound(int directory, Piece *summary)
{
	return summary->has_all_children && check_summary(directory, summary) == UNSOUND &&
	       unlinkat(directory, summary->name, 0) == 0;
}

/*
 * Finds the level that is furthest past its share, and returns the oldest summary that can replace
 * pieces of it. A piece counts towards its level only if no finer pieces hold its samples.
 */
static Piece *choose_summary(Pieces *pieces)
{
	uint64_t sizes[SUMMARY_MAX_LEVEL + 1] = { 0 };
	Piece *oldest[SUMMARY_MAX_LEVEL + 1] = { 0 };
	for (Piece *piece = pieces->start; piece < pieces->end; piece++) {
		if (!piece->has_all_children && !piece->gone)
			sizes[piece->level] += piece->size;
		else if (piece->level && !oldest[piece->level - 1] && can_be_thinned(piece))
			oldest[piece->level - 1] = piece;
	}
	sizes[0] /= SAMPLE_FILE_SHARES;
	size_t best = 0;
	for (size_t level = 1; level <= SUMMARY_MAX_LEVEL; level++)
		if (oldest[level] && (!oldest[best] || sizes[level] > sizes[best]))
			best = level;
	return oldest[best];
}

/* Finds a summary that has only some of its children, as an interrupted thinning leaves it. */
static Piece *find_leftovers(Pieces *pieces)
{
	for (Piece *piece = pieces->start; piece < pieces->end; piece++)
		if (!piece->has_all_children && !piece->gone && !has_nothing_under(piece))
			return piece;
	return NULL;
}

uint64_t thinning_step(int directory, Pieces *pieces)
{
	uint64_t freed = 0;
	for (Piece *summary;
	     !freed && (summary = find_leftovers(pieces) ?: choose_summary(pieces));) {
		Soundness soundness = check_summary(directory, summary);
		if (soundness == SOUND) {
			freed = remove_all(directory, piece_children(summary));
			summary->has_all_children = false;
		} else if (soundness == UNSOUND && summary->has_all_children) {
			freed = remove_piece(directory, summary);
		} else {
			summary->gone = true;
		}
	}
	return freed;
}

static bool has_expired(const Piece *top, int64_t cutoff)
{
	for (const Piece *piece = top; piece < (top->has_all_children ? top->next : top + 1);
	     piece++)
		if (piece->changed < cutoff)
			return true;
	return false;
}

/*
 * A summary is removed before any piece under it, since readers would take its remaining children
 * for leftovers.
 */
size_t thinning_expire(int directory, Pieces *pieces, int64_t cutoff, const char *spared)
{
	size_t count = 0;
	for (Piece *piece = pieces->start; piece < pieces->end; piece = piece->next) {
		if (!has_expired(piece, cutoff) || !g_strcmp0(piece->name, spared))
			continue;
		Pieces children = piece_children(piece);
		if (!piece->has_all_children)
			remove_all(directory, children);
		count += unlinkat(directory, piece->name, 0) == 0;
		if (piece->has_all_children)
			count += thinning_expire(directory, &children, cutoff, spared);
	}
	return count;
}

uint64_t thinning_drop_oldest(int directory, Pieces *pieces, const char *spared)
{
	uint64_t freed = 0;
	for (Piece *piece = pieces->start; !freed && piece < pieces->end; piece++)
		if (g_strcmp0(piece->name, spared) != 0)
			freed = remove_piece(directory, piece);
	return freed;
}
