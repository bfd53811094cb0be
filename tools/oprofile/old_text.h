/* The pieces of text that OProfile's reports share. */
#pragma once

#include "tools/cli/amount.h"
#include "tools/profile/symbols.h"

#include <stdio.h>

/* Seven columns wide: "60.4291", " 9.8802", "100.000", "      0". */
Amount old_percent(uint64_t part, uint64_t whole);

/* The "CPU:" line, and a "Counted" line for each event, each after `prefix`. */
void old_heading(const Profile *profile, const char *prefix, FILE *out);

/* Events for each sample: what OProfile calls the count. */
uint64_t old_event_count(const ProfileEvent *event);

/* An image's path as OProfile has it. The profile needs DETAIL_PID for anonymous memory. */
const char *old_image_path(Profile *profile, uint32_t image);

/* The last part of `path`, or all of it if `whole`. */
const char *old_file_name(const char *path, bool whole);

/* Writes untrusted text, and gives the number of bytes that it took. */
size_t put_printable(const char *text, FILE *out);
