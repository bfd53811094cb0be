/*
 * How much of each sample file the server has. The ledger is stored on the server, so a host keeps
 * no state.
 */
#pragma once

#include "tools/push/file_sums.h"
#include "tools/query/clickhouse/connection.h"

typedef struct Ledger Ledger;

typedef struct {
	uint64_t size; /* of the file when it was last sent; 0 if never */
	uint64_t rows;
	bool complete; /* its writer had finished with it */
} SentState;

/* `server` and `labels`, which may be NULL, must outlive it. */
Ledger *ledger_new(ClickHouse *server, char *const *labels);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* Sets `sent` to what the server has of a file. The server is asked only once for each host. */
bool ledger_find(Ledger *ledger, const Header *header, SentState *sent, GError **error);

/* Whether the server has all of each file that a summary stands for. */
bool ledger_has_sources(Ledger *ledger, const Header *summary, bool *has_all, GError **error);

/* After ledger_find(): whether the server has all of the file before this one, if there was any. */
bool ledger_has_predecessor(const Ledger *ledger, const Header *header);

/* Call once the server has all of `file`, which was read no sooner than `reader` was opened. */
bool ledger_record(Ledger *ledger, Reader *reader, const FileSums *file, GError **error);
