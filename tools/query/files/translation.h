/* Copies rows of one sample file into a profile, with whatever they refer to and no more. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/builder.h"

typedef struct Translation Translation;

/* All must outlive it. */
Translation *translation_new(Profile *profile, const Header *header, const Tables *tables,
			     SharedDebug *debug);
void translation_free(Translation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Translation, translation_free)

/* `row` may be an arc. */
/* False for an idle wait that is left out. */
bool translation_add(Translation *self, const StoredRow *row, uint32_t event, uint32_t run);
void translation_add_all_frames(Translation *self);
/* Call it after the last row. */
void translation_finish(Translation *self);
