/* The counters of --alloc and --growth: what they ask of the kernel, and how they are stored. */
#pragma once

#include "daemon/alloc/protocol.h"
#include "daemon/settings.h"
#include "libsample/store/header.h"

#include <linux/perf_event.h>

/* `attr` is of a watchpoint on MARK_PAGE. */
void memory_watch_word(struct perf_event_attr *attr, WatchedWord word);
/* `attr` is of minor faults, and already asks for stacks. */
void memory_sample_faults(struct perf_event_attr *attr, const Settings *settings,
			  bool with_page_sizes);

/* They add to an array of CounterInfo, in the order that the collector expects. */
void memory_add_alloc_infos(GArray *infos);
void memory_add_growth_infos(GArray *infos, const struct perf_event_attr *attr, CounterFlags flags);
