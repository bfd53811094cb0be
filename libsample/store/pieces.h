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
	/* Its first child follows it, and the next piece that is not under it is this one. */
	struct Piece *next;
	/* Its children hold all that it does. If not, they are leftovers, and must not be read. */
	bool split;

	/* Set by pieces_measure(). */
	uint64_t size;
	int64_t changed;
	bool gone; /* thinning has removed it since, or has given up on it */
} Piece;

/* Oldest first, and each before those under it. */
typedef struct {
	Piece *start, *end;
} Pieces;

/* False sets errno, and leaves it empty. */
bool pieces_list(int directory, Pieces *pieces);
bool pieces_list_path(const char *directory, Pieces *pieces, GError **error);
void pieces_clear(Pieces *pieces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pieces, pieces_clear)

/* Returns the size of all. */
uint64_t pieces_measure(Pieces *pieces, int directory);

/* To go through them, step by `next`. It is no copy, so do not clear it. */
static inline Pieces piece_children(Piece *piece)
{
	return (Pieces){ piece + 1, piece->next };
}

/* Fills in all that a name tells. False if it is that of no piece. */
bool piece_parse_name(const char *name, Piece *piece);
char *piece_summary_name(const Piece *piece);
