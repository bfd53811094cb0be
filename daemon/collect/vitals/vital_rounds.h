/*
 * Reads the vital signs of the host and of its cgroups, a round at a time. A round has a
 * budget of CPU time: where cgroups are too many for that, they take turns, the busy ones more
 * often.
 */
#pragma once

#include "daemon/collect/machine.h"
#include "libsample/store/vitals.h"

typedef struct VitalRounds VitalRounds;

/* `roots` are the cgroups to look under, or NULL for none. It copies what it needs of both. */
VitalRounds *vital_rounds_new(const Machine *machine, const char *const *roots);
void vital_rounds_free(VitalRounds *rounds);

/*
 * `activity` has counts of samples since the last round, by cgroup id. With `all` there is no
 * budget. Gives VitalReadings, the host's first, which last until the next round.
 */
const GArray *vital_rounds_read(VitalRounds *rounds, GHashTable *activity, bool all);
