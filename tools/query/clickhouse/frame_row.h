/* Reads rows of the server's table of frames into a profile. */
#pragma once

#include "libsample/image/cursor.h"
#include "tools/profile/profile.h"
#include "tools/query/selection.h"

/* For a DefinitionQuery: the best row of each frame, with what the profile and selection need. */
const char *frame_row_sql(const Profile *profile, const Selection *selection);

/* Gives the profile's frame, and in `marks` the selection_marks() of its calls. */
uint32_t frame_row_take(Cursor *columns, Profile *profile, const Selection *selection,
			uint8_t *marks);
