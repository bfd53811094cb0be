/* The rings of a set: one on each CPU, shared by all its counters there. */
#include "libevents/internal/failure.h"
#include "libevents/internal/ring_state.h"
#include "libevents/internal/set_state.h"

#include <stdlib.h>
#include <unistd.h>

static bool open_ring(TallyCounterSet *set, int cpu, TallyError *error)
{
	const struct perf_event_attr attr = {
		.size = sizeof attr,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.watermark = set->attr->watermark,
		.wakeup_watermark = set->attr->wakeup_watermark,
		.use_clockid = set->attr->use_clockid,
		.clockid = set->attr->clockid,
	};
	const TallyCounterOptions options = {
		.size = sizeof options, .thread = getpid(), .on_cpu = true, .cpu = cpu
	};
	TallyCounter *anchor = tally_counter_open(&attr, &options, error);
	TallyRing *ring = anchor ? tally_ring_open(anchor, set->ring_bytes, error) : NULL;
	if (!ring) {
		tally_counter_close(anchor);
		return false;
	}
	set->attr->read_format = tally_counter_attr(anchor)->read_format;
	ring->layout = set->attr;
	set->rings[cpu] = (SetRing){ anchor, ring };
	return true;
}

bool set_rings_connect(TallyCounterSet *owner, const SetMember *member, TallyError *error)
{
	SetRing *slot = &owner->rings[member->cpu];
	return (slot->ring || open_ring(owner, member->cpu, error)) &&
	       tally_ring_add(slot->ring, member->counter, error);
}

void set_rings_close(TallyCounterSet *set)
{
	for (int cpu = 0; set->rings && cpu < TALLY_MAX_CPUS; cpu++) {
		tally_ring_close(set->rings[cpu].ring);
		tally_counter_close(set->rings[cpu].anchor);
	}
	free(set->rings);
	set->rings = NULL;
}

static bool can_take_rings(const TallyCounterSet *set, TallyError *error)
{
	if (set->any_cpu)
		return fail_invalid(error,
				    "a set that follows threads on any CPU can have no rings");
	return !set->ring_owner || fail_invalid(error, "the set has rings already");
}

static bool connect_members(TallyCounterSet *set, TallyCounterSet *owner, TallyError *error)
{
	for (size_t i = 0; i < set->count; i++)
		if (!set_rings_connect(owner, &set->members[i], error))
			return false;
	set->ring_owner = owner;
	return true;
}

bool tally_counter_set_open_rings(TallyCounterSet *set, size_t bytes, TallyError *error)
{
	if (!can_take_rings(set, error))
		return false;
	set->rings = calloc(TALLY_MAX_CPUS, sizeof *set->rings);
	if (!set->rings)
		return fail_memory(error);
	set->ring_bytes = bytes;
	if (connect_members(set, set, error))
		return true;
	set_rings_close(set);
	return false;
}

bool tally_counter_set_share_rings(TallyCounterSet *set, TallyCounterSet *owner, TallyError *error)
{
	if (!owner->rings)
		return fail_invalid(error, "the other set has no rings to share");
	return can_take_rings(set, error) && connect_members(set, owner, error);
}

TallyRing *tally_counter_set_ring(const TallyCounterSet *set, int cpu)
{
	return set->rings && cpu >= 0 && cpu < TALLY_MAX_CPUS ? set->rings[cpu].ring : NULL;
}
