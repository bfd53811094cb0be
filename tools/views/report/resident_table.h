/*
 * A table of what became of the memory that processes touched. It needs the event growth-bytes, and
 * is left out without it.
 */
#pragma once

#include "tools/cli/json.h"
#include "tools/cli/terminal.h"
#include "tools/profile/profile.h"

void resident_table_print(const Profile *profile, Terminal *terminal);
void resident_table_set(json_object *document, const Profile *profile);
