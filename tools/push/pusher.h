/*
 * Brings the server up to date with a session. A file's frames and stacks go first, then its rows,
 * and last the ledger's entry, so whatever a failure interrupts is sent again, to no ill effect.
 */
#pragma once

#include "tools/cli/command.h"
#include "tools/query/clickhouse/connection.h"

typedef struct Pusher Pusher;

typedef struct {
	const char *path; /* a session's directory, or an archive */
	char *const *labels;
	bool lines;
} PushOptions;

/* Warnings go to stderr in the name of `command`. All three arguments must outlive the pusher. */
Pusher *pusher_new(const Command *command, ClickHouse *server, const PushOptions *options);
void pusher_free(Pusher *pusher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pusher, pusher_free)

typedef struct {
	uint64_t samples; /* that the ledger did not have */
	uint64_t rows;
	unsigned unreadable_files;
} PushTotals;

/* Sends all that is new, and adds to `totals`. It may be called again, after a failure too. */
bool pusher_push(Pusher *pusher, PushTotals *totals, GError **error);
