/* Any bytes as one of OProfile's sample files, and as the path of one. */
#include "tests/fuzz/fuzz.h"
#include "tools/formats/import/oprofile_file.h"
#include "tools/formats/import/oprofile_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *path = fuzz_text(data, size);
	g_autoptr(OprofileName) name = oprofile_name_parse(path);
	g_assert(!name || (name->application.name && name->image.name && *name->event));

	OprofileFile file;
	if (!oprofile_file_parse(data, size, &file, NULL))
		return 0;
	uint64_t key;
	uint32_t count;
	for (size_t nodes = 1; oprofile_file_next(&file, &key, &count); nodes++)
		g_assert(nodes * 16 < size);
	return 0;
}
