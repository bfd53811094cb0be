/*
 * A selection as conditions on the table of samples. Patterns never reach the server: they are
 * matched here against the values that it lists, by the rules of a local report, and the values
 * that match travel back as data.
 */
#pragma once

#include "tools/query/clickhouse/overview.h"

typedef struct {
	const Selection *selection;
	GString *sql; /* conditions on a row's key alone, which may run before FINAL, as PREWHERE */
	GString *late;	       /* the other conditions: nothing, or " AND ..." */
	GArray *tables;	       /* of SentTable, which `sql` and `late` refer to */
	bool has_runtime_code; /* IN_RUNTIME_CODE_SQL may be used */
} Conditions;

/*
 * What depends on whole stacks is left to the caller: focus, ignore, and the image that a sample is
 * charged to if that is not its leaf's.
 */
bool conditions_make(ClickHouse *server, const Selection *selection, const Overview *overview,
		     Conditions *conditions, GError **error);
void conditions_clear(Conditions *conditions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conditions, conditions_clear)

/* Runs `sql`, which uses the conditions, and sends their tables with it. */
GBytes *conditions_select(ClickHouse *server, const Conditions *conditions, const char *sql,
			  GError **error);

/* Whether a sample's leaf is in the binary of a language's runtime. */
#define IN_RUNTIME_CODE_SQL "leaf IN runtime_code"

/* A sample's time in seconds. */
#define SAMPLE_TIME_SQL "(toUInt32(hour) + 60 * minute)"
