/* The events that the kernel names for all machines: software, hardware and cache events. */
#pragma once

#include "libevents/catalog.h"
#include "libevents/parse/draft.h"

/* Sets the code and the base, if `name` is one of them. */
bool generic_find(Draft *draft, const char *name);

void generic_visit(unsigned kinds, TallyCatalogVisitor *visit, void *context);
