/* How a command reads: through a store, with progress and warnings on stderr. */
#pragma once

#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/select/options.h"

/*
 * Fills in the path of the session that the options mean, unless they name a server. It says which
 * session it took if none was named, and asks a running daemon to flush.
 */
bool reading_choose(const Command *command, SelectOptions *options, GError **error);

/* As query_store_ask(), but it shows progress and names the files that are damaged. */
Profile *reading_ask(const Command *command, QueryStore *store, const Query *query, GError **error);

/* For a command with one query: chooses the session, opens a store and asks it. */
Profile *reading_profile(const Command *command, SelectOptions *options, Detail detail,
			 GError **error);

/* A callback that draws on `progress`, and never cancels. */
ProgressCallback reading_progress_callback(Progress *progress);
