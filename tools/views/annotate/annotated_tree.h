/* A directory that mirrors the source tree, with an annotated copy of each file. */
#pragma once

#include "tools/views/annotate/listing.h"

/*
 * Writes `text` as the copy of the file in `listing`, one from listings_of_files(), making
 * directories as needed. No path in the debug info leads out of `directory`, or onto the source.
 */
bool annotated_file_write(const char *directory, Annotator *annotator, const Listing *listing,
			  const char *text, GError **error);
