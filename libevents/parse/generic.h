/* The events that the kernel names for all machines: software, hardware and cache events. */
#pragma once

#include "libevents/catalog.h"
#include "libevents/parse/draft.h"

/* Sets the code and the base, if `name` is one of them. `unit_mask` is 0 but for OProfile. */
bool generic_find(Draft *draft, const char *name, uint64_t unit_mask);

void generic_visit(unsigned kinds, TallyCatalogVisitor *visit, void *context);
