/* Events at a place in a program. Each takes what follows its prefix, and may change that text. */
#pragma once

#include "libevents/parse/draft.h"

/* ADDRESS[/LENGTH][:ACCESS][:MODIFIERS] */
bool probe_parse_breakpoint(Draft *draft, char *text);

/* FILE:OFFSET or FILE:SYMBOL[+OFFSET], then [%return][:MODIFIERS] */
bool probe_parse_uprobe(Draft *draft, char *text);
