/* Writes the selected samples of a session as a new session, with nothing of the others in it. */
#pragma once

#include "libsample/store/reader.h"
#include "libsample/store/session.h"
#include "tools/profile/shared_debug.h"
#include "tools/query/selection.h"

typedef struct Rewrite Rewrite;

/* All three arguments must outlive the rewrite. */
Rewrite *rewrite_new(Session *session, const Selection *selection, SharedDebug *debug);
void rewrite_free(Rewrite *rewrite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewrite, rewrite_free)

/* Give it the files in order, freshly opened. Each run stays one run. */
bool rewrite_add_file(Rewrite *rewrite, Reader *reader, GError **error);
bool rewrite_finish(Rewrite *rewrite, GError **error);

/* How many rows passed the selection. */
uint64_t rewrite_row_count(const Rewrite *rewrite);
