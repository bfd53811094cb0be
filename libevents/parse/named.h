/* Events written as fields between colons. Both functions may change the text that they match. */
#pragma once

#include "libevents/parse/draft.h"

/* A known name with unit masks and modifiers, a raw code, TYPE:CONFIG, or a tracepoint. */
bool named_parse(Draft *draft, char *text);

/* OProfile's NAME:COUNT[:UNITMASK[:KERNEL[:USER]]]. */
Match named_parse_oprofile(Draft *draft, char *text);
