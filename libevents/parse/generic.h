/* The events that the kernel names for all machines: software, hardware and cache events. */
#pragma once

#include "libevents/catalog.h"
#include "libevents/parse/draft.h"

/*
 * Sets the event's type, config and `base`, if `name` is a generic event. `unit_mask` is 0 except
 * in OProfile's syntax.
 */
bool generic_find(Draft *draft, const char *name, uint64_t unit_mask);

void generic_visit(unsigned kinds, TallyCatalogVisitor *visit, void *context);
