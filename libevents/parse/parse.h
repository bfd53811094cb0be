/* The text of one event: telling its forms apart, and handing each to its parser. */
#pragma once

#include "libevents/parse/draft.h"

/* Gives the draft a new event, which the caller finishes or frees. A failure leaves none. */
bool draft_parse(Draft *draft, const char *text, size_t length);

/* Whether the text starts a form whose slashes are its own, as those of a path are. */
bool event_text_has_own_slashes(const char *text);

/* Whether a slash starts "/period=N/" or "/freq=N/". */
bool event_text_starts_rate(const char *slash);
