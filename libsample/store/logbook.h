/* A bounded list of log entries, in which what repeats is folded into one entry with a count. */
#pragma once

#include "libsample/store/log_entry.h"

typedef struct Logbook Logbook;

/* Past `most` entries, new ones lose their names, and so fold by their kind alone. */
Logbook *logbook_new(size_t most);
void logbook_free(Logbook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Logbook, logbook_free)

/* Copies it. Entries should come roughly in order of time. */
void logbook_add(Logbook *book, const LogEntry *entry);
void logbook_empty(Logbook *book);

/* An array of LogEntry *, in the order in which they came. The book still owns it. */
const GPtrArray *logbook_entries(const Logbook *book);
