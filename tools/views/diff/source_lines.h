/* How the source lines of two builds correspond, for a comparison by line or by file. */
#pragma once

#include "tools/profile/profile.h"

/* Fails if code has lines on one side alone, since all of those would look new or gone. */
bool source_lines_check(Profile *before, Profile *after, GError **error);

/* Where the baseline's lines are now: an edit above a function moves all of its lines. */
typedef struct MovedLines MovedLines;

MovedLines *moved_lines_new(Profile *before, Profile *after);
void moved_lines_free(MovedLines *moved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MovedLines, moved_lines_free)

/*
 * Gives the new number of a baseline's line, or the same one if its function is not on both sides.
 * `file` must be the baseline profile's own string, since it is compared by address.
 */
uint64_t moved_lines_get(MovedLines *moved, const char *file, uint64_t line);
