/* What `tally info` says of each image. */
#pragma once

#include "tools/cli/json.h"
#include "tools/cli/terminal.h"
#include "tools/profile/profile.h"

/* Prints a table of the images, for which it also looks for their debug info. */
void image_facts_print(Profile *profile, Terminal *terminal);
void image_facts_set_field(Profile *profile, bool with_debug_info, json_object *document);
