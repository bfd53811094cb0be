/* libevents as commands use it: events from the text of -e, errors as GError, and scope guards. */
#pragma once

#include "libevents/counter_set.h"
#include "libevents/launch.h"

#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TallyEvent, tally_event_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TallyEventList, tally_event_list_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TallyCounter, tally_counter_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TallyCounterSet, tally_counter_set_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TallyRing, tally_ring_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TallyLaunch, tally_launch_free)

/* The code of such an error is its TallyErrorKind. */
#define EVENTS_ERROR events_error_quark()
GQuark events_error_quark(void);

/* Sets `error` from `cause`. Returns false, so that a caller can return it. */
bool events_error_set(GError **error, const TallyError *cause);
/* The message without the event that it begins with, for an event that the user never named. */
const char *events_error_reason(const TallyError *error);

/* `texts` holds the value of each -e, and ends in NULL. Uprobes may name ELF symbols. */
TallyEventList *event_text_parse(const char *const *texts, GError **error);
