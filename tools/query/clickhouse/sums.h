/* Asks the server for sums, and makes a profile of them. */
#pragma once

#include "tools/query/clickhouse/connection.h"

/* With DETAIL_RUN, each host is a run. Time is kept by the minute at best. */
Profile *sums_load(ClickHouse *server, const Query *query, GError **error);
