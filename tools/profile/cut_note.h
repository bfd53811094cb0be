/* Why stacks were cut, by the reasons that were stored, and what this user can do about it. */
#pragma once

#include "libsample/store/reasons.h"
#include "tools/profile/coverage.h"
#include "tools/profile/note_list.h"

/* A word for JSON and tables: "copy-ended". */
const char *cut_reason_name(CutReason reason);

/* The reason with the most samples in `cuts`, which has an entry for each reason. */
CutReason cut_reason_commonest(const uint64_t *cuts);

void cut_notes_add(NoteList *notes, const Coverage *coverage);

bool coverage_has_notable_truncation(const Coverage *coverage);
