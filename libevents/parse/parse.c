#include "libevents/parse/generic.h"
#include "libevents/parse/modifiers.h"

#include <stdlib.h>
#include <string.h>

TallyEvent *tally_event_parse(const char *text, const TallyParseOptions *options, TallyError *error)
{
	(void)options;
	Draft draft = { .event = calloc(1, sizeof(TallyEvent)), .error = error };
	char copy[EVENT_TEXT_SIZE];
	TEXT_SET(copy, "%s", text);
	char *rest = text_trimmed(copy);
	if (!draft.event) {
		fail_memory(error);
	} else if (!generic_find(&draft, strsep(&rest, ":"))) {
		fail_as(error, TALLY_ERROR_UNKNOWN_EVENT, 0, "there is no event '%s'", text);
	} else if (modifiers_apply(&draft, rest ? rest : "")) {
		draft_finish(&draft);
		return draft.event;
	}
	free(draft.event);
	return NULL;
}
