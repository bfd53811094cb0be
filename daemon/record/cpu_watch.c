#include "daemon/record/cpu_watch.h"

#include "daemon/collect/clock.h"
#include "libevents/hotplug.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

/* A write to a CPU's file hotplug/target takes it offline without a device event. */
#define LONGEST_PAUSE (60 * SECOND)
/* Less than this may be the time between reading two clocks. */
#define SHORTEST_SUSPEND (10 * MILLISECOND)

struct CpuWatch {
	TallyHotplug *hotplug;
	int device_event_file;
	/* As of the last time that the CPUs answered: */
	uint64_t device_events, monotonic, suspended;
};

CpuWatch *cpu_watch_new(void)
{
	TallyHotplug *hotplug = tally_hotplug_open(NULL);
	if (!hotplug)
		return NULL;
	CpuWatch *watch = g_new0(CpuWatch, 1);
	watch->hotplug = hotplug;
	watch->device_event_file = open("/sys/kernel/uevent_seqnum", O_RDONLY | O_CLOEXEC);
	return watch;
}

void cpu_watch_free(CpuWatch *watch)
{
	tally_hotplug_close(watch->hotplug);
	if (watch->device_event_file >= 0)
		close(watch->device_event_file);
	g_free(watch);
}

/* How many the whole machine has had, in any namespace. 0 if that is unknown. */
static uint64_t count_device_events(const CpuWatch *watch)
{
	char text[24] = "";
	return pread(watch->device_event_file, text, sizeof text - 1, 0) > 0
		       ? g_ascii_strtoull(text, NULL, 10)
		       : 0;
}

bool cpu_watch_check(CpuWatch *watch, TallyCpus *arrived, TallyError *error)
{
	uint64_t device_events = count_device_events(watch), now = clock_now();
	/* In a time namespace this may be below zero, so only its changes mean anything. */
	uint64_t suspended = clock_read(CLOCK_BOOTTIME) - now;
	*arrived = (TallyCpus){ 0 };
	if (device_events && device_events == watch->device_events &&
	    (int64_t)(suspended - watch->suspended) < (int64_t)SHORTEST_SUSPEND &&
	    now < watch->monotonic + LONGEST_PAUSE)
		return true;
	if (!tally_hotplug_check(watch->hotplug, arrived, error))
		return false;
	watch->device_events = device_events;
	watch->monotonic = now;
	watch->suspended = suspended;
	return true;
}
