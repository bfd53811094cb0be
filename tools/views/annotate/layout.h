/* A listing as columns of printable text, for a terminal, a file or `tally top`. */
#pragma once

#include "tools/cli/terminal.h"
#include "tools/views/annotate/listing.h"

typedef struct {
	Style style;
	char *text;
} Span;

/* A line's figures, its line number or address, and its code. */
typedef struct {
	Span figures, place, code;
	double percent; /* of the first event */
} Row;

/* An empty array of Row that frees their texts. */
GArray *rows_new(void);

/* The colour that draws the eye to a large percentage. */
Style style_of_share(double percent);

/* A line of source with spaces for its tabs. The caller frees it. */
char *source_as_printable(const char *untrusted);
/* An instruction, after an arrow that shows where it leads. The caller frees it. */
char *instruction_text(const Line *line);

/* An array of Row: the headings, and then one for each line. */
GArray *listing_lay_out(const Listing *listing, const Profile *profile);

/* Writes `title` with the listing's share of the profile, and then its rows. */
void listing_print(const Listing *listing, const Profile *profile, const char *title,
		   Terminal *terminal);
