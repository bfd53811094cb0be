/* Sends the frames and stacks that rows refer to, each once a day at most. */
#pragma once

#include "tools/push/file_sums.h"
#include "tools/query/clickhouse/connection.h"

typedef struct Definitions Definitions;

/*
 * `path` is the session or archive. Without `lines`, frames get their function but no file, line or
 * inlined calls.
 */
Definitions *definitions_new(ClickHouse *server, const char *path, bool lines);
void definitions_free(Definitions *definitions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definitions, definitions_free)

/*
 * Sends all frames of a file, and the stacks of its new rows. After a failure, `definitions` may
 * count unsent ones as sent, so free it.
 */
bool definitions_send(Definitions *definitions, const FileSums *file, GError **error);
