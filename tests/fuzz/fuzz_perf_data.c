/* Any bytes are read as a perf.data to their end, or fail with a message. */
#include "tests/fuzz/fuzz.h"
#include "tools/formats/import/perf_data.h"
#include "tools/formats/import/perf_deferred.h"

enum {
	MOST_RECORDS = 100000 /* a few bytes can unpack to any number */
};

static void check(G_GNUC_UNUSED void *data, const PerfEvent *event, const PerfRecord *record)
{
	g_assert(event && record->size >= sizeof *record && record->type < PERF_TOOL_FIRST);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) input = fuzz_file(data, size);
	FILE *file = fopen(input.path, "re");
	g_autoptr(GError) error = NULL;
	g_autoptr(PerfData) perf = perf_data_open(file, &error);
	g_assert(!perf != !error);
	g_autoptr(PerfDeferred) deferred = perf_deferred_new(check, NULL);
	const PerfEvent *event;
	const PerfRecord *record;
	for (size_t i = 0;
	     perf && i < MOST_RECORDS && (record = perf_data_next(perf, &event, &error)); i++)
		perf_deferred_add(deferred, event, record);
	perf_deferred_finish(deferred);
	fclose(file);
	return 0;
}
