/* The text of one event: telling its forms apart, and handing each to its parser. */
#pragma once

#include "libevents/parse/draft.h"

/* Gives the draft a new event, which the caller finishes or frees. A failure leaves none. */
bool draft_parse(Draft *draft, const char *text, size_t length);

/* Whether the text is a path, a breakpoint or a uprobe, in which a slash need not start terms. */
bool event_text_has_own_slashes(const char *text);

/* Whether a slash starts "/period=N/" or "/freq=N/". */
bool event_text_starts_rate(const char *slash);
