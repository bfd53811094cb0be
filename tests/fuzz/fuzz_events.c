/* Lists of events: whatever parses has a name that parses back to an equal event. */
#include "tests/fuzz/fuzz.h"
#include "tests/libevents/fake_sysfs.h"

#include <stdlib.h>

/* The real one has thousands of tracepoints, and each typo would list them all for a hint. */
static FakeSysfs sysfs;

static void remove_sysfs(void)
{
	fake_sysfs_clear(&sysfs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!sysfs.root) {
		sysfs = fake_sysfs_new();
		atexit(remove_sysfs);
	}
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(TallyEventList) list = tally_event_list_new();
	TallyError error;
	TallyCpus cpus;
	tally_cpus_parse(text, &cpus, &error);
	tally_event_list_parse(list, text, &sysfs.options, &error);
	for (size_t i = 0; i < tally_event_list_count(list); i++) {
		const TallyEvent *event = tally_event_list_get(list, i);
		const char *name = tally_event_info(event)->name;
		g_autoptr(TallyEvent) again = tally_event_parse(name, &sysfs.options, &error);
		if (again ? !tally_event_equal(event, again) : !strstr(error.message, "bytes long"))
			g_error("'%s' does not parse back", name);
	}
	return 0;
}
