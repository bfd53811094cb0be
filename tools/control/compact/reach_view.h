/* The levels of detail of a session, as `tally compact` and `tally status` show them. */
#pragma once

#include "libsample/store/history/reach.h"

#include <json.h>
#include <stdio.h>

/* Prints a line for each level, each after `indent`. Prints nothing when no sample has a time. */
void reach_print(const Reach *reach, const char *indent, FILE *out);
/* An array with an object for each level. */
json_object *reach_to_json(const Reach *reach);
