/*
 * Counts an event while this program touches 1000 pages.
 *
 *     cc count_self.c $(pkg-config --cflags --libs tally-events) -o count_self
 *     ./count_self page-faults:u
 */
#include <libevents/counter.h>

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch_pages(size_t count)
{
	size_t page = getpagesize();
	void *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(pages, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; pages != MAP_FAILED && i < count; i++)
		((volatile char *)pages)[i * page] = 1;
}

static bool measure(const TallyEvent *event, uint64_t *value, TallyError *error)
{
	struct perf_event_attr attr;
	tally_event_attr(event, 0, &attr, sizeof attr);
	TallyCounterOptions options = { .size = sizeof options,
					.thread = getpid(),
					.event = event };
	TallyCounter *counter = tally_counter_open(&attr, &options, error);

	TallyReading before, after;
	bool counted = counter && tally_counter_read(counter, &before, error);
	touch_pages(1000);
	counted = counted && tally_counter_read(counter, &after, error);
	if (counted)
		tally_reading_scaled(&before, &after, value);
	tally_counter_close(counter);
	return counted;
}

int main(int argc, char **argv)
{
	TallyError error;
	uint64_t value;
	TallyEvent *event = tally_event_parse(argc > 1 ? argv[1] : "page-faults:u", NULL, &error);
	bool counted = event && measure(event, &value, &error);
	if (counted)
		printf("%" PRIu64 " %s\n", value, tally_event_info(event)->label);
	else
		fprintf(stderr, "%s\n", error.message);
	tally_event_free(event);
	return counted ? 0 : 1;
}
