/* What the headers of a session's files say, before any samples are read. */
#pragma once

#include "libsample/store/sample_files.h"
#include "tools/profile/builder.h"
#include "tools/query/query.h"

/*
 * Gives the profile its events, its start and end and its length of bucket, and tells it of files
 * that cannot be opened. The result is the indices, as size_t, of the files worth reading.
 */
GArray *survey_files(SampleFiles *files, const Selection *selection, Profile *profile,
		     GError **error);

/* NULL for a file that retention has removed, or that the profile's damage now names. */
Reader *survey_open(SampleFiles *files, size_t index, Profile *profile, GError **error);
