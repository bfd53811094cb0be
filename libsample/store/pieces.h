/*
 * The sample files and summaries of a directory, as the tree that their names spell: under each
 * summary lie the pieces that it was made from, for as long as those are kept.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define SAMPLE_SUFFIX ".tally"
#define SUMMARY_SUFFIX ".summary"

typedef struct Piece {
	char *name;
	uint64_t run, first, last; /* the sequence numbers that it covers */
	unsigned level;		   /* 0 for a sample file */
	/* The next piece that is not under this one. The pieces in between are its descendants. */
	struct Piece *next;
	/*
	 * Its children hold all the samples that it does. If not, any children are leftovers of a
	 * thinning, and must not be read.
	 */
	bool has_all_children;

	/* Set by pieces_measure(). */
	uint64_t size;
	int64_t changed; /* its mtime, in ns since the epoch */
	bool gone;	 /* thinning has removed it since, or has given up on it */
} Piece;

/* Oldest first, and each before those under it. */
typedef struct {
	Piece *start, *end;
} Pieces;

/* On failure it sets errno, and leaves `pieces` empty. */
bool pieces_list(int directory, Pieces *pieces);
bool pieces_list_path(const char *directory, Pieces *pieces, GError **error);
void pieces_clear(Pieces *pieces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pieces, pieces_clear)

/* Sets `size` and `changed` of each piece. Returns the sum of the sizes. */
uint64_t pieces_measure(Pieces *pieces, int directory);

/*
 * The pieces under this one. Step by `next` to visit only its children. This is a view into the
 * list, so do not clear it.
 */
static inline Pieces piece_children(Piece *piece)
{
	return (Pieces){ piece + 1, piece->next };
}

/*
 * Fills in the run, the sequence numbers and the level. False if the name is not that of a piece.
 */
bool piece_parse_name(const char *name, Piece *piece);
char *piece_summary_name(const Piece *piece);
