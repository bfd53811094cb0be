/* Finds out where truncated stacks end, which a profile of leaves alone cannot say. */
#pragma once

#include "libsample/store/reader.h"
#include "tools/profile/builder.h"
#include "tools/query/selection.h"

/*
 * Sets the coverage's `truncated_in` and `truncated_hint`, for the commonest reason, from one file.
 * `reader` must not have been loaded yet.
 */
void truncation_explain(Profile *profile, Reader *reader, const Selection *selection,
			SharedDebug *debug);
