/* Why code has no name, by the reasons that were stored, and what this user can do about it. */
#pragma once

#include "tools/profile/note_list.h"
#include "tools/profile/profile.h"

/* A word for JSON and tables: "no-symbol". */
const char *unnamed_reason_name(UnnamedReason reason);

/* `values` has the self value of event 0 for each function. */
void unnamed_notes_add(NoteList *notes, const Profile *profile, const Coverage *coverage,
		       const uint64_t *values);
