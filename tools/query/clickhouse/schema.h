/* The tables on the server. doc/fleet.md says what their columns mean. */
#pragma once

#include "libsample/store/header.h"
#include "tools/query/clickhouse/connection.h"

#define NS_PER_MINUTE (60 * NS_PER_SECOND)

enum {
	SCHEMA_VERSION = 1,
	UNKNOWN_CPU = UINT16_MAX,
};

/*
 * The bits of a frame's `detail`. Of the rows that hosts sent for one frame, the one with the
 * highest `detail` is used.
 */
enum {
	FRAME_LOCATED = 1 << 0,
	FRAME_NAMED = 1 << 1,
	FRAME_OF_RUNTIME = 1 << 2, /* ImageInfo.holds_runtime, which is part of the id */
};

/*
 * What the tables have no column for travels in labels of tally's own, so that tables of any age
 * take it and older readers pass over it.
 */
#define OWN_LABEL "tally:"
/* In `files`, before "UNIT=NAME": a counter with COUNTS_ON_REQUEST. It is not among `events`. */
#define COUNTER_LABEL OWN_LABEL "counter="
/* In `samples`: the row is of such a counter. */
#define ON_REQUEST_LABEL OWN_LABEL "on-request="
/* In `samples`, before the thread's user, and what its host calls its pod or container. */
#define USER_LABEL OWN_LABEL "user="
#define NAME_LABEL OWN_LABEL "name="
/* SQL for a row's label that begins with `start`, or for the empty text if it has none. */
#define LABEL_SQL(start) "arrayFirst(label -> label LIKE '" start "%', labels)"

typedef enum {
	TABLE_FRAMES,
	TABLE_STACKS,
	TABLE_SAMPLES,
	TABLE_FILES,
} Table;

/* Fails unless the tables are of our version, and of the cluster that the options name, if any. */
bool schema_check(ClickHouse *server, GError **error);

/* As schema_check(), after creating the tables on this one server if they are missing. */
bool schema_ensure(ClickHouse *server, GError **error);

/* "name (column, ...)", to be freed. */
char *schema_target(Table table);

/* A time in ns as seconds that a DateTime can hold. */
uint32_t schema_seconds(int64_t time);
