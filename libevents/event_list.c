#include "libevents/parse/draft.h"

#include <stdlib.h>
#include <string.h>

struct TallyEventList {
	size_t count;
	TallyEvent *events[1024];
};

TallyEventList *tally_event_list_new(void)
{
	return calloc(1, sizeof(TallyEventList));
}

void tally_event_list_free(TallyEventList *list)
{
	while (list && list->count)
		tally_event_free(list->events[--list->count]);
	free(list);
}

bool tally_event_list_parse(TallyEventList *list, const char *text,
			    const TallyParseOptions *options, TallyError *error)
{
	char copy[EVENT_TEXT_SIZE];
	TEXT_SET(copy, "%s", text);
	for (char *rest = copy; rest && list->count < COUNT_OF(list->events); list->count++)
		if (!(list->events[list->count] =
			      tally_event_parse(strsep(&rest, ","), options, error)))
			return false;
	return true;
}

size_t tally_event_list_count(const TallyEventList *list)
{
	return list->count;
}

const TallyEvent *tally_event_list_get(const TallyEventList *list, size_t index)
{
	return index < list->count ? list->events[index] : NULL;
}

size_t tally_event_list_leader(const TallyEventList *list, size_t index)
{
	(void)list;
	return index;
}
