/* What stands above the rows of a report: totals, times, and what was not seen. */
#pragma once

#include "tools/cli/row_writer.h"
#include "tools/cli/terminal.h"
#include "tools/profile/profile.h"

/* "2.00 s of cpu-clock in 1,998 samples". To be freed, like the next two. */
char *event_total_text(const ProfileEvent *event);
/* "split, 2026-12-25 19:20:01 to 19:20:03 (2.01 s), 3 runs", or the source if no more is known. */
char *profile_origin_text(const Profile *profile);
/* "2026-12-25 19:20:01 to 19:20:03 (2.01 s)" */
char *time_range_text(int64_t start, int64_t end);

void heading_print(Profile *profile, Terminal *terminal);
void notes_print(const GPtrArray *notes, Terminal *terminal);
/*
 * Prints the first two notes, which is all the room above a table. `home` names where to see more.
 */
void notes_print_first(const GPtrArray *notes, const char *home, Terminal *terminal);

/* A JSON document with "start", "end", "gaps", "events" and "notes". */
json_object *heading_document(Profile *profile);
/* An ISO 8601 time, or null for 0. */
void json_set_time(json_object *object, const char *key, int64_t time);
void json_set_notes(json_object *object, const GPtrArray *notes);

/* Prints notes to stderr, for CSV, which has no room for them. */
void notes_print_aside(const GPtrArray *notes);
/* Opens a writer of JSON under heading_document(), or of CSV with the notes on stderr. */
RowWriter *heading_open_rows(Profile *profile, FILE *out, Format format, const char *const *fields);
