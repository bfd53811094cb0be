/* An archive from a stranger: its members, and the names that it carries. */
#include "libsample/store/archive.h"
#include "tests/fuzz/fuzz.h"
#include "tools/profile/load.h"
#include "tools/profile/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) file = fuzz_file(data, size);
	g_autoptr(Selection) all = selection_new();
	g_autoptr(Profile) profile = profile_load(
		file.path, all, (Detail){ .flags = DETAIL_STACKS | DETAIL_ADDRESSES | DETAIL_PID },
		NULL);
	for (uint32_t frame = 0; profile && frame < profile->frame_count; frame++) {
		size_t count;
		g_assert(profile_frame_calls(profile, frame, &count)[0].name && count > 0);
	}
	return 0;
}
