/* The hosts and events that a selection reaches, by the ledger and before any samples are read. */
#pragma once

#include "tools/profile/profile.h"
#include "tools/query/clickhouse/connection.h"
#include "tools/query/clickhouse/scope.h"

/* An event that hosts sent, and the profile's events that it counts in. Either may be NO_INDEX. */
typedef struct {
	const char *name;
	uint32_t own, wall;
} SentEvent;

/* Its strings are the profile's. */
typedef struct {
	GHashTable *hosts;   /* each to its number, from 0 */
	GArray *events;	     /* of SentEvent: those selected */
	bool has_on_request; /* some counter has COUNTS_ON_REQUEST, selected or not */
	Coverage totals;     /* of the files that reach into the range */
} Overview;

/*
 * Also gives the profile its events, its start and end, and remarks on losses. It is an error when
 * no host or no event matches the selection.
 */
bool overview_fetch(ClickHouse *server, const Selection *selection, Profile *profile,
		    Overview *overview, GError **error);
void overview_clear(Overview *overview);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overview, overview_clear)
