#include "tools/profile/counters.h"

#include "tools/profile/builder.h"
#include "tools/profile/waiting.h"

bool counter_is_off_cpu(const CounterInfo *counter)
{
	return g_strcmp0(counter->name, OFF_CPU_EVENT) == 0;
}

const char *counter_event_name(const CounterInfo *counter)
{
	static const char *const serving[] = { EXITED_EVENT, ROSE_EVENT, FELL_EVENT,
					       LAST_RESIDENT_EVENT, NULL };
	if (!counter->name || g_strv_contains(serving, counter->name))
		return NULL;
	return g_str_equal(counter->name, FREED_EVENT) ? LIVE_EVENT : counter->name;
}

uint32_t header_timer(const Header *header)
{
	for (uint32_t i = 0; i < header->counter_count; i++)
		if (g_strcmp0(header->counters[i].unit, "ns") == 0 &&
		    !counter_is_off_cpu(&header->counters[i]))
			return i;
	return NO_INDEX;
}

/* "Cycles" also means a counter that was asked for as "cycles:u". */
static bool names_counter(const char *typed, const char *name)
{
	size_t length = strlen(typed);
	return name && g_ascii_strncasecmp(typed, name, length) == 0 &&
	       (!name[length] ||
		(name[length] == ':' && !name[length + 1 + strspn(name + length + 1, "ukhp")]));
}

bool counter_is_of_event(const Header *header, uint32_t counter, const char *event)
{
	static const char *const live_parts[] = { ALLOC_EVENT, FREED_EVENT, EXITED_EVENT, NULL };
	if (!event)
		return !(header->counters[counter].flags & COUNTS_ON_REQUEST);
	if (g_ascii_strcasecmp(event, WALL_EVENT) == 0)
		return counter_is_off_cpu(&header->counters[counter]) ||
		       counter == header_timer(header);
	const char *name = header->counters[counter].name;
	if (g_ascii_strcasecmp(event, LIVE_EVENT) == 0)
		return name && g_strv_contains(live_parts, name);
	return names_counter(event, name);
}

uint32_t profile_find_event(const Profile *profile, const char *name)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (g_str_equal(profile->events[i].name, name))
			return i;
	return NO_INDEX;
}

bool event_is_bytes(const ProfileEvent *event)
{
	return g_strcmp0(event->unit, BYTES_UNIT) == 0;
}

uint32_t profile_add_counter_event(Profile *profile, const CounterInfo *counter)
{
	return profile_add_event(
		profile, &(ProfileEvent){ .name = counter->name ?: UNKNOWN_NAME,
					  .unit = counter->unit,
					  .period = counter->period,
					  .frequency = counter->frequency,
					  .unit_mask = counter->unit_mask,
					  .on_request = counter->flags & COUNTS_ON_REQUEST });
}

uint32_t profile_add_wall_event(Profile *profile)
{
	return profile_add_event(profile, &(ProfileEvent){ .name = WALL_EVENT, .unit = "ns" });
}

void profile_lead_with_sampled_event(Profile *profile)
{
	for (uint32_t event = 0; event < profile->event_count; event++) {
		if (!profile->events[event].total.samples ||
		    (event > 0 && event == profile_off_cpu_event(profile)))
			continue;
		if (event > 0)
			profile_put_event_first(profile, event);
		return;
	}
}

CounterEvents profile_counter_events(Profile *profile, char *const *wanted, const Header *header,
				     uint32_t counter)
{
	CounterEvents to = { NO_INDEX, NO_INDEX };
	if (!wanted && counter_is_of_event(header, counter, NULL))
		to.own = profile_add_counter_event(profile, &header->counters[counter]);
	for (; wanted && *wanted; wanted++) {
		if (!counter_is_of_event(header, counter, *wanted))
			continue;
		if (g_ascii_strcasecmp(*wanted, WALL_EVENT) == 0)
			to.wall = profile_add_wall_event(profile);
		else
			to.own = profile_add_counter_event(profile, &header->counters[counter]);
	}
	return to;
}
