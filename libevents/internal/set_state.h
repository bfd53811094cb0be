/* The inside of a counter set, shared by the files that open, drive and map one. */
#pragma once

#include "libevents/counter_set.h"

typedef struct {
	TallyCounter *counter;
	pid_t thread;	      /* 0 for a whole CPU or a cgroup */
	int cpu;	      /* -1 for any */
	TallyReading carried; /* from the counters that it replaced after a hotplug */
} SetMember;

/* A ring belongs to an idle counter on our own process, which no exit or hotplug ends. */
typedef struct {
	TallyCounter *anchor;
	TallyRing *ring;
} SetRing;

struct TallyCounterSet {
	struct perf_event_attr *attr;
	const TallyEvent *event;
	char *cgroup;
	TallyCounterSet *leader;
	bool by_thread, any_cpu;
	/* The CPUs that it may count on, online or not, and those that it has had counters on. */
	TallyCpus wanted, cpus;

	SetMember *members;
	size_t count, capacity;

	/* The state that a new member is given. */
	bool enabled;
	int program_fd, map_fd;	     /* -1 for none */
	TallyCounterSet *ring_owner; /* itself, another set, or NULL */

	SetRing *rings; /* by CPU, TALLY_MAX_CPUS of them; NULL unless it is their owner */
	size_t ring_bytes;
};

/* Sends a member's records to the ring of its CPU, which is opened if it is the first there. */
bool set_rings_connect(TallyCounterSet *owner, const SetMember *member, TallyError *error);
void set_rings_close(TallyCounterSet *set);

void set_reading_add(TallyReading *sum, const TallyReading *reading);
