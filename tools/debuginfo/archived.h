/* What an archive holds for naming code: binaries, debug files, and the names of carried.h. */
#pragma once

#include "tools/debuginfo/carried.h"
#include "tools/debuginfo/search.h"

typedef struct Archived Archived;

/* Makes the archive a source of `search`, which then owns it. NULL if `path` is no archive. */
Archived *archived_open(Search *search, const char *path);

/* NULL when it carries nothing for the image. Damage becomes a note of the search. */
Carried *archived_answers(Archived *archived, const ImageInfo *image, GStringChunk *strings);
