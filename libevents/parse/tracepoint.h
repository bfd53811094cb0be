/* Tracepoints, whose ids are read from tracefs. */
#pragma once

#include "libevents/catalog.h"
#include "libevents/parse/draft.h"

/* MATCH_NONE when tracefs can be read, and has no such tracepoint. */
Match tracepoint_find(Draft *draft, const char *system, const char *name);

/* `path` is a tracepoint's directory, or the "id" file in it. */
bool tracepoint_from_path(Draft *draft, const char *path);

bool tracepoint_visit(const TallyParseOptions *options, TallyCatalogVisitor *visit, void *context,
		      TallyError *error);
