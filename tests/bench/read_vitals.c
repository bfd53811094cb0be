/*
 * read_vitals DIR SECONDS [CGROUP] keeps the daemon's schedule of ticks and flushes, and does none
 * of its work but that of the vital signs under CGROUP. Without one it shows what the schedule
 * costs.
 */
#include "daemon/collect/clock.h"
#include "daemon/collect/vitals/vital_signs.h"
#include "libevents/target.h"

#include <poll.h>
#include <stdlib.h>

enum {
	TICKS_PER_FLUSH = 10
};

static void flush(Writer *writer, void *data)
{
	const uint64_t *now = data;
	writer_add_interval(writer, *now - TICKS_PER_FLUSH * SECOND, *now);
	writer_flush(writer, false, NULL);
}

static void collect_until(Loader *loader, uint64_t deadline)
{
	for (uint64_t now; (now = clock_now()) < deadline; loader_collect(loader))
		poll(&(struct pollfd){ loader_fd(loader), POLLIN, 0 }, 1,
		     (int)((deadline - now) / MILLISECOND) + 1);
}

int main(int argc, const char **argv)
{
	g_autoptr(Session) session = argc > 2 ? session_open(argv[1], SESSION_PRIVATE, NULL) : NULL;
	if (!session)
		return EXIT_FAILURE;
	const CounterInfo counter = { .name = "cpu-clock", .unit = "ns" };
	Header header = { .resolution = SECOND, .counter_count = 1, .counters = &counter };
	g_autoptr(Writer) writer = writer_new(session, &header, &(WriterOptions){ 0 });
	WriterQueue *writer_queue = writer_queue_new(writer, false);
	Loader *loader = loader_new(false);
	g_autofree char *cgroupfs = tally_cgroup_mount(NULL);
	Machine machine = { .procfs = "/proc", .sysfs = "/sys", .cgroupfs = cgroupfs };
	VitalSigns *signs =
		argc > 3 ? vital_signs_new(&machine, argv + 3, loader, writer_queue) : NULL;

	for (long tick = 1; tick <= strtol(argv[2], NULL, 10); tick++) {
		collect_until(loader, clock_now() + SECOND);
		uint64_t now = clock_now();
		if (signs)
			vital_signs_tick(signs, now);
		if (tick % TICKS_PER_FLUSH == 0) {
			writer_queue_call(writer_queue, flush, &now, sizeof now);
			writer_queue_send(writer_queue);
		}
	}
	loader_stop(loader);
	g_clear_pointer(&signs, vital_signs_free);
	loader_free(loader);
	writer_queue_free(writer_queue);
	return writer_close(writer, false, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}
