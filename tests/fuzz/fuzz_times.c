/* Any text is a time, a duration or a size, or gets an error; and a time reads back as printed. */
#include "libsample/store/header.h"
#include "libsample/units/times.h"
#include "libsample/units/units.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int64_t now = 1798196400 * NS_PER_SECOND;
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", false);
	g_autofree char *text = fuzz_text(data, size);
	uint64_t amount;
	duration_parse(text, &amount, NULL);
	size_parse(text, &amount, NULL);

	int64_t time, again;
	if (time_parse(text, now, &time, NULL) && time > 86400 * NS_PER_SECOND && time < 2 * now) {
		g_autofree char *printed = time_format_iso(time);
		g_assert(time_parse(printed, now, &again, NULL) && again == time);
	}
	char *until = text;
	const char *since = strsep(&until, "|");
	if (time_parse_range("--", since, until, now, &time, &again, NULL))
		g_assert(time < again);
	return 0;
}
