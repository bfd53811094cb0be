/* A process may write anything as its perf map or its jitdump. */
#include "libsample/image/jitdump.h"
#include "libsample/image/perf_map.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(PerfMap) map = perf_map_new(fuzz_file(data, size).fd);
	g_autoptr(Jitdump) dump = jitdump_new(fuzz_file(data, size).fd);
	jitdump_update(dump);
	for (uint64_t address = 0x100; address < 0x140; address += 8) {
		Function function;
		perf_map_update(map, (Addresses){ &address, 1 });
		if (perf_map_find(map, address, &function))
			g_assert(address - function.start < function.size && *function.name);
		uint64_t key = jitdump_key(dump, address, address);
		if (jitdump_find(dump, key, &function))
			g_assert(key - function.start < function.size && *function.name);
	}
	return 0;
}
