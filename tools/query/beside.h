/* Applies a selection to what is stored beside samples. That has no stacks, threads or CPUs. */
#pragma once

#include "libsample/store/log_entry.h"
#include "libsample/store/vitals.h"
#include "tools/query/selection.h"

/* Whether it filters by nothing but host, cgroup, service and container. */
bool selection_suits_vitals(const Selection *selection);
/* Or by pid and comm besides. */
bool selection_suits_log(const Selection *selection);

/* Nothing passes a selection that does not suit it. The whole host passes no filter of cgroups. */
bool selection_passes_reading(const Selection *selection, const Header *header,
			      const VitalReading *reading);
bool selection_passes_entry(const Selection *selection, const Header *header,
			    const LogEntry *entry);
