#include "libsample/store/thinning.h"

#include "libsample/store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* One that cannot be removed is not tried again either. */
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

static bool is_bare(const Piece *piece)
{
	for (const Piece *under = piece + 1; under < piece->next; under++)
		if (!under->gone)
			return false;
	return true;
}

static bool is_lowest_split(Piece *piece)
{
	if (!piece->split || piece->gone)
		return false;
	for (Piece *child = piece + 1; child < piece->next; child = child->next)
		if (child->split)
			return false;
	return true;
}

typedef enum {
	SOUND,
	UNSOUND,
	UNREAD, /* for a cause that may pass, or by a tally that is too old */
} Soundness;

static Soundness check(int directory, const Piece *summary)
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
	return summary->split && check(directory, summary) == UNSOUND &&
	       unlinkat(directory, summary->name, 0) == 0;
}

/* The oldest summary over the level that is furthest past its share, counting only bare pieces. */
static Piece *choose(Pieces *pieces)
{
	uint64_t sizes[SUMMARY_MAX_LEVEL + 1] = { 0 };
	Piece *oldest[SUMMARY_MAX_LEVEL + 1] = { 0 };
	for (Piece *piece = pieces->start; piece < pieces->end; piece++) {
		if (!piece->split && !piece->gone)
			sizes[piece->level] += piece->size;
		else if (!oldest[piece->level - !!piece->level] && is_lowest_split(piece))
			oldest[piece->level - 1] = piece;
	}
	sizes[0] /= WHOLE_SHARES;
	size_t best = 0;
	for (size_t level = 1; level <= SUMMARY_MAX_LEVEL; level++)
		if (oldest[level] && (!oldest[best] || sizes[level] > sizes[best]))
			best = level;
	return oldest[best];
}

/* What a thinning that was cut short left behind. */
static Piece *find_leftovers(Pieces *pieces)
{
	for (Piece *piece = pieces->start; piece < pieces->end; piece++)
		if (!piece->split && !piece->gone && !is_bare(piece))
			return piece;
	return NULL;
}

uint64_t thinning_step(int directory, Pieces *pieces)
{
	uint64_t freed = 0;
	for (Piece *summary; !freed && (summary = find_leftovers(pieces) ?: choose(pieces));) {
		Soundness soundness = check(directory, summary);
		if (soundness == SOUND) {
			freed = remove_all(directory, piece_children(summary));
			summary->split = false;
		} else if (soundness == UNSOUND && summary->split) {
			freed = remove_piece(directory, summary);
		} else {
			summary->gone = true;
		}
	}
	return freed;
}

static bool has_expired(const Piece *top, int64_t cutoff)
{
	for (const Piece *piece = top; piece < (top->split ? top->next : top + 1); piece++)
		if (piece->changed < cutoff)
			return true;
	return false;
}

/* A summary goes before the first piece under it does, so that the others still count. */
size_t thinning_expire(int directory, Pieces *pieces, int64_t cutoff, const char *spared)
{
	size_t count = 0;
	for (Piece *piece = pieces->start; piece < pieces->end; piece = piece->next) {
		if (!has_expired(piece, cutoff) || !g_strcmp0(piece->name, spared))
			continue;
		Pieces children = piece_children(piece);
		if (!piece->split)
			remove_all(directory, children);
		count += unlinkat(directory, piece->name, 0) == 0;
		if (piece->split)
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
