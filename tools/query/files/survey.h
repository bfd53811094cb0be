/* What the headers of a session's files say, before any samples are read. */
#pragma once

#include "libsample/store/history/plan.h"
#include "tools/profile/builder.h"
#include "tools/query/query.h"

/*
 * Gives the profile its events, its start and end and its length of bucket. Fails when the plan has
 * nothing of the selection's range and events.
 */
bool survey_plan(const ReadPlan *plan, const Selection *selection, Profile *profile,
		 GError **error);

/* Whether a file's error concerns only that file, so that the others are still worth reading. */
bool error_is_damage(const GError *error);
