/* A flame graph as the page's script reads it: see page/data.js. */
#pragma once

#include "tools/cli/json.h"
#include "tools/formats/export/flame.h"

/*
 * Adds the tables to `about`, and gives the bulk of the data as columns of LEB128 numbers, which
 * compress far better than rows do. For each node: how many levels to climb from the node before
 * to reach its parent; its label. For each cell, in the order of the first three: its node, as a
 * step from the cell before; its series; its slice of time, as a step if that is all that differs;
 * how many levels to climb to the node that gets its self time; its samples; its value.
 */
GByteArray *html_data_encode(const Flame *flame, json_object *about);

/* The script has times and lengths of time in milliseconds. These take them in ns. */
void html_set_time(json_object *object, const char *key, int64_t time);
/* "utcOffset", of the local time zone at that time. */
void html_set_utc_offset(json_object *object, int64_t time);
