/* Copies rows of one sample file into a profile, with whatever they refer to and no more. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/builder.h"

typedef struct RowCopier RowCopier;

/* All arguments must outlive the copier. */
RowCopier *row_copier_new(Profile *profile, const Header *header, const Tables *tables,
			  SharedDebug *debug);
void row_copier_free(RowCopier *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowCopier, row_copier_free)

/* `row` may be an arc. Returns false for an idle wait that is left out. */
bool row_copier_add(RowCopier *self, const StoredRow *row, uint32_t event, uint32_t run);
void row_copier_add_all_frames(RowCopier *self);
/* Call it after the last row. */
void row_copier_finish(RowCopier *self);
