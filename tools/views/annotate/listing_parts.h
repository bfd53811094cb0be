/* What the listings of source and of assembly are built from. */
#pragma once

#include "tools/views/annotate/listing.h"

Listing *listing_new(uint32_t event_count);

/* Keeps a copy of the line's text. */
void listing_add(Listing *listing, Line line);
void listing_warn(Listing *listing, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds `weights` to `*sum`, which starts as NULL and is then the listing's to free. */
void listing_sum(Listing *listing, Weight **sum, const Weight *weights);

/*
 * Finds the source file at `path`. If it has changed since the recording and a copy was kept then,
 * gives the copy. Adds a warning to the listing for a file that is missing or has changed.
 */
const SourceFile *listing_find_source(Listing *listing, Annotator *annotator, const char *path,
				      const ProfileImage *image);

/*
 * Adds the source lines that a function's samples fell on. False, adding nothing, if none is known.
 */
bool listing_add_source(Listing *listing, Annotator *annotator, const HotFunction *function,
			uint32_t context);

void listing_add_assembly(Listing *listing, Annotator *annotator, const HotFunction *function,
			  const ListingOptions *options);
