/* Lists of events: whatever parses has a name that parses back to an equal event. */
#include "daemon/event_text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(TallyEventList) list = tally_event_list_new();
	TallyError error;
	TallyCpus cpus;
	tally_cpus_parse(text, &cpus, &error);
	tally_event_list_parse(list, text, NULL, &error);
	for (size_t i = 0; i < tally_event_list_count(list); i++) {
		const TallyEvent *event = tally_event_list_get(list, i);
		const char *name = tally_event_info(event)->name;
		g_autoptr(TallyEvent) again = tally_event_parse(name, NULL, &error);
		if (again ? !tally_event_equal(event, again) : !strstr(error.message, "bytes long"))
			g_error("'%s' does not parse back", name);
	}
	return 0;
}
