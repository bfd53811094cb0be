#include "daemon/event_text.h"

G_DEFINE_QUARK(tally_events_error, events_error)

bool events_error_set(GError **error, const TallyError *cause)
{
	g_set_error_literal(error, EVENTS_ERROR, cause->kind, cause->message);
	return false;
}

TallyEventList *event_text_parse(const char *const *texts, GError **error)
{
	const TallyParseOptions options = { .size = sizeof options };
	g_autoptr(TallyEventList) list = tally_event_list_new();
	if (!list)
		g_error("out of memory");
	for (; *texts; texts++) {
		TallyError cause;
		if (!tally_event_list_parse(list, *texts, &options, &cause)) {
			events_error_set(error, &cause);
			return NULL;
		}
	}
	return g_steal_pointer(&list);
}
