/* An archive from a stranger: its members, and the names that it carries. */
#include "libsample/store/archive.h"
#include "tests/fuzz/fuzz.h"
#include "tools/profile/symbols.h"
#include "tools/query/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) file = fuzz_file(data, size);
	g_autoptr(QueryStore) store = query_store_open(&(Location){ .path = file.path }, NULL);
	Query query = { SELECT_ALL, .detail.flags = DETAIL_STACKS | DETAIL_ADDRESSES | DETAIL_PID };
	g_autoptr(Profile) profile = store ? query_store_ask(store, &query, NULL, NULL) : NULL;
	for (uint32_t frame = 0; profile && frame < profile->frame_count; frame++) {
		size_t count;
		g_assert(profile_frame_calls(profile, frame, &count)[0].name && count > 0);
	}
	return 0;
}
