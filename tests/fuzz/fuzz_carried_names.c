/* The names in an archive, which its checksums would keep fuzz_archive.c from changing. */
#include "tests/fuzz/fuzz.h"
#include "tools/debuginfo/carried_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
	g_autoptr(CarriedNames) carried = carried_names_parse(data, size, strings);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
	for (uint64_t offset = 0; offset < 256; offset++) {
		Function function;
		if (carried_names_function(carried, offset, &function))
			g_assert(function.name && function.source != NAMES_RUNTIME &&
				 function.source <= NAMES_GNAT);
		g_array_set_size(frames, 0);
		g_assert(carried_names_locate(carried, offset, frames) == (frames->len > 0));
	}
	return 0;
}
