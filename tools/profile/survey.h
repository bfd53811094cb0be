/* What the headers of a session's files say, before any samples are read. */
#pragma once

#include "libsample/store/sample_files.h"
#include "tools/profile/builder.h"
#include "tools/profile/selection.h"

#define SELECTION_ERROR selection_error_quark()
GQuark selection_error_quark(void);

typedef enum {
	SELECTION_ERROR_EMPTY, /* there are no sample files */
	SELECTION_ERROR_RANGE, /* none of them reaches into the range */
	SELECTION_ERROR_EVENT,
} SelectionError;

/*
 * Gives the profile its events, its start and end and its length of bucket, and tells it of files
 * that cannot be opened. The result is the indices, as size_t, of the files worth reading.
 */
GArray *survey_files(SampleFiles *files, const Selection *selection, Profile *profile,
		     GError **error);

/* NULL for a file that retention has removed, or that the profile's damage now names. */
Reader *survey_open(SampleFiles *files, size_t index, Profile *profile, GError **error);

/* Chooses the length of buckets too, so the profile's start and end must be set. */
void survey_set_resolution(Profile *profile, uint64_t resolution);

/* The profile's event for a counter. */
uint32_t survey_add_event(Profile *profile, const CounterInfo *counter);
uint32_t survey_add_wall_event(Profile *profile);
