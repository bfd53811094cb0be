/* Moments as people type and read them, in local time. All values are ns since the epoch. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * "2026-12-25 03:12", a bare date, ISO 8601, "@EPOCH", "10m ago", "-10m", "now", "today",
 * "yesterday 03:12". A bare time is today's; see time_parse_range(). A local time that a change of
 * the clocks skips or repeats is refused, with the spellings that would do.
 */
bool time_parse(const char *text, int64_t now, int64_t *time, GError **error);

/*
 * --since and --until together; either may be NULL, which gives INT64_MIN or INT64_MAX. A bare
 * time in `since` is the last such moment up to now, and one in `until` is on the day of `since`,
 * or the next if it is over six hours earlier on the clock. An empty range is an error. Messages
 * put `prefix`, such as "--", before "since" and "until".
 */
bool time_parse_range(const char *prefix, const char *since, const char *until, int64_t now,
		      int64_t *start, int64_t *end, GError **error);

/* "2026-12-25 03:12:00", which time_parse() reads back: with the UTC offset where it must. */
char *time_format(int64_t time);
/* "2026-12-25T03:12:00+01:00", with a fraction if there is one. */
char *time_format_iso(int64_t time);
