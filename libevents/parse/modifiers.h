/* The letters after an event that say where and how it counts, as in "cycles:upp". */
#pragma once

#include "libevents/parse/draft.h"

enum {
	MODIFIERS_SIZE = 16
};

/* Whether `text` is made of modifier letters alone. */
bool is_modifier_list(const char *text);

/* Adds to the modifiers that the event has already, as those of a group do. NULL is none. */
bool modifiers_apply(Draft *draft, const char *letters);

void modifiers_format(const TallyEvent *event, char letters[MODIFIERS_SIZE]);
