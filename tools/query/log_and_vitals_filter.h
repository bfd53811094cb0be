/* Applies a selection to vital signs and log entries, which have no stacks, threads or CPUs. */
#pragma once

#include "libsample/store/log_entry.h"
#include "libsample/store/vitals.h"
#include "tools/query/selection.h"

/* Whether the selection filters by nothing but host, cgroup, service and container. */
bool selection_suits_vitals(const Selection *selection);
/* As selection_suits_vitals(), but filters by pid and comm are allowed too. */
bool selection_suits_log(const Selection *selection);

/*
 * No reading or entry passes a selection that does not suit its kind. A reading of the whole host
 * passes no filter of cgroups.
 */
bool selection_passes_reading(const Selection *selection, const Header *header,
			      const VitalReading *reading);
bool selection_passes_entry(const Selection *selection, const Header *header,
			    const LogEntry *entry);
