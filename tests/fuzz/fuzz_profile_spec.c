/* Any words make one or two of OProfile's profile specifications, or an error. */
#include "tests/fuzz/fuzz.h"
#include "tools/oprofile/profile_spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *line = fuzz_text(data, size);
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) specs = profile_specs_parse(words, &error);
	g_assert(specs ? specs->len == 1 || specs->len == 2 : error != NULL);
	return 0;
}
