/* Any bytes become valid UTF-8 with nothing in it that a terminal would act on. */
#include "tests/fuzz/fuzz.h"
#include "tools/cli/printable.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *bytes = fuzz_text(data, size);
	g_autofree char *text = text_as_printable(bytes);
	g_assert(g_utf8_validate(text, -1, NULL));
	for (const char *at = text; *at; at = g_utf8_next_char(at))
		g_assert(!g_unichar_iscntrl(g_utf8_get_char(at)));
	return 0;
}
