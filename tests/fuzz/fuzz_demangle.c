/* Any symbol gives a name of bounded length, in bounded time. */
#include "libsample/image/long_name.h"
#include "tests/fuzz/fuzz.h"
#include "tools/debuginfo/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const NameSource sources[] = { NAMES_SYMTAB, NAMES_GNAT, NAMES_PERF_MAP };
	g_autofree char *symbol = fuzz_text(data, size);
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		g_autofree char *name = demangle(symbol, sources[i]);
		g_assert_cmpuint(strlen(name), <=, LONG_NAME_MAX_READ);
	}
	return 0;
}
