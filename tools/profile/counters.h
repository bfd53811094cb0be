/* The counters that took the samples, and the profile's events that they count in. */
#pragma once

#include "libsample/store/memory_events.h"
#include "tools/profile/profile.h"

bool counter_is_off_cpu(const CounterInfo *counter);
/* The event that people ask for to see a counter; NULL if it only serves other events. */
const char *counter_event_name(const CounterInfo *counter);
/* The counter that measures CPU time, or NO_INDEX. */
uint32_t header_timer(const Header *header);
/*
 * Whether a counter's samples belong to `event`, as people type it. NULL stands for the events that
 * are shown when none is named.
 */
bool counter_is_of_event(const Header *header, uint32_t counter, const char *event);

/* NO_INDEX when the profile has no event of that name. */
uint32_t profile_find_event(const Profile *profile, const char *name);
bool event_is_bytes(const ProfileEvent *event);

uint32_t profile_add_counter_event(Profile *profile, const CounterInfo *counter);
uint32_t profile_add_wall_event(Profile *profile);

/*
 * For views of the first event alone. If that has no samples, as when a program ran only on the
 * other kind of a hybrid CPU's cores, the next that has some takes its place. Blocked time is never
 * moved to the front.
 */
void profile_lead_with_sampled_event(Profile *profile);

/* The events that a counter's rows go to, each of which may be NO_INDEX. */
typedef struct {
	uint32_t own, wall;
} CounterEvents;

/*
 * Adds the events to the profile if need be. `wanted` is events as people type them, or NULL for
 * those that are shown when none is named.
 */
CounterEvents profile_counter_events(Profile *profile, char *const *wanted, const Header *header,
				     uint32_t counter);
