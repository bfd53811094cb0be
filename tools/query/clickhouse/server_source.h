/* The samples that hosts have pushed to ClickHouse, as a source. */
#pragma once

#include "tools/query/server_options.h"
#include "tools/query/source.h"

/* Copies `server`. Each query makes a connection of its own. */
QuerySource *server_source_open(const ServerOptions *server);
