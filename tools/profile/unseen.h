/* What a profile did not see, in sentences for people. */
#pragma once

#include "tools/profile/coverage.h"
#include "tools/profile/note_list.h"

/* Takes in what a run's counters could see. */
void coverage_add_counters(Coverage *coverage, const Header *header);

/* Adds a note for each thing worth saying, with what to do about it. */
void coverage_add_notes(const Coverage *coverage, NoteList *notes);
/* The same as sentences from g_malloc(), the weightiest first. */
void coverage_describe(const Coverage *coverage, GPtrArray *sentences);
