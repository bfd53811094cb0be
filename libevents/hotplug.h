/*
 * Notices CPUs that come online. A CPU that goes offline silently ends its counters, except those
 * bound to threads, and they stay dead when it returns.
 */
#pragma once

#include "libevents/cpus.h"

typedef struct TallyHotplug TallyHotplug;

/* Open it before the counters that it is to look after. It needs the right to count whole CPUs. */
TALLY_API TallyHotplug *tally_hotplug_open(TallyError *error);
TALLY_API void tally_hotplug_close(TallyHotplug *hotplug);

/*
 * The CPUs that came online since the last check, even if no check saw them offline. Pass them to
 * tally_counter_set_follow(). A check interrupts every CPU briefly.
 */
TALLY_API bool tally_hotplug_check(TallyHotplug *hotplug, TallyCpus *arrived, TallyError *error);
