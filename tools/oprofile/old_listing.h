/* Annotated code in opannotate's layout: samples and their share in a gutter, before a colon. */
#pragma once

#include "tools/oprofile/symbol_options.h"
#include "tools/views/annotate/listing.h"

#include <stdio.h>

typedef struct {
	Annotator *annotator;
	const SymbolOptions *symbols;
	const char *command_line;
	GHashTable *starts; /* "LINE FILE" where functions start, to a comment with their totals */
} OldListing;

/* `functions` are those that will be shown, as annotator_functions() gives them. */
OldListing old_listing_start(Annotator *annotator, const SymbolOptions *symbols,
			     const char *command_line, const GPtrArray *functions);
void old_listing_clear(OldListing *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OldListing, old_listing_clear)

/* A comment with the command line, the CPU and the events. */
void old_listing_heading(const OldListing *layout, FILE *out);

/* `listing` is one of those from listings_of_files(). */
void old_listing_source(const OldListing *layout, const Listing *listing, FILE *out);
void old_listing_file_total(const OldListing *layout, const Listing *listing, FILE *out);

void old_listing_assembly(const OldListing *layout, const HotFunction *function,
			  const Listing *listing, FILE *out);
