/* Each CPU model's own events and unit masks, from libpfm4. Built without it, there are none. */
#pragma once

#include "libevents/catalog.h"
#include "libevents/parse/draft.h"

/* `name` may start with "MODEL::". `fields` is NULL, or unit masks and modifiers between colons. */
Match cpu_model_find(Draft *draft, const char *name, const char *fields);

void cpu_model_visit_events(TallyCatalogVisitor *visit, void *context);
void cpu_model_visit_pmus(TallyPmuVisitor *visit, void *context);
