/* Prints the least ns that reading a counter takes: through the library, then by read(2). */
#include "daemon/event_text.h"

#include <stdio.h>

enum {
	ROUNDS = 200,
	READS = 5000
};

static double time_reads(const TallyCounter *counter, bool bare)
{
	TallyReading reading;
	int fd = tally_counter_fd(counter);
	gint64 start = g_get_monotonic_time();
	for (int i = 0; i < READS; i++)
		if (bare ? read(fd, &reading, sizeof reading) <= 0
			 : !tally_counter_read(counter, &reading, NULL))
			g_error("cannot read the counter");
	return (double)(g_get_monotonic_time() - start) * 1000 / READS;
}

int main(void)
{
	g_autoptr(TallyEvent) event = tally_event_parse("page-faults:u", NULL, NULL);
	struct perf_event_attr attr;
	tally_event_attr(event, 0, &attr, sizeof attr);
	TallyCounterOptions self = { .size = sizeof self, .thread = getpid() };
	TallyError error;
	g_autoptr(TallyCounter) counter = tally_counter_open(&attr, &self, &error);
	if (!counter)
		g_error("%s", error.message);
	double least[2] = { G_MAXDOUBLE, G_MAXDOUBLE };
	for (int round = 0; round < 2 * ROUNDS; round++) {
		double time = time_reads(counter, round % 2);
		least[round % 2] = MIN(least[round % 2], time);
	}
	printf("%.1f %.1f\n", least[0], least[1]);
	return 0;
}
