/* What a profile did not see, in sentences for people. */
#pragma once

#include "tools/profile/coverage.h"
#include "tools/profile/note_list.h"

/* Records what a run's counters could see: the kernel, waits, and at what rate. */
void coverage_add_counters(Coverage *coverage, const Header *header);

/* Adds a note for each thing worth saying, with what to do about it. */
void coverage_add_notes(const Coverage *coverage, NoteList *notes);
/* Adds the same notes to `sentences`, as strings from g_malloc() and the most important first. */
void coverage_describe(const Coverage *coverage, GPtrArray *sentences);
