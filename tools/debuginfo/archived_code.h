/* What an archive holds for naming code: binaries, debug files, and the names of carried_names.h.
 */
#pragma once

#include "tools/debuginfo/carried_names.h"
#include "tools/debuginfo/search.h"

typedef struct ArchivedCode ArchivedCode;

/* Makes the archive a source of `search`, which then owns it. NULL if `path` is no archive. */
ArchivedCode *archived_code_open(Search *search, const char *path);

/* NULL when it carries nothing for the image. Damage becomes a note of the search. */
CarriedNames *archived_code_names(ArchivedCode *archived, const ImageInfo *image,
				  GStringChunk *strings);
