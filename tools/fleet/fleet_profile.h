/* Asks the server for sums, and makes of them the profile that reports and exporters take. */
#pragma once

#include "tools/fleet/clickhouse.h"
#include "tools/fleet/question.h"
#include "tools/profile/profile.h"

/* With DETAIL_RUN, each host is a run. Time is kept by the minute at best. */
Profile *fleet_profile_load(ClickHouse *server, const Question *question, Detail detail,
			    GError **error);
