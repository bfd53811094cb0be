/* A copy of kallsyms comes with an import, and its packed form is read back from a cache. */
#include "libsample/image/kallsyms.h"
#include "tests/fuzz/fuzz.h"

static void look_up(GBytes *packed)
{
	for (uint64_t offset = 0; packed && offset < 4096; offset += 15) {
		Function function;
		if (kallsyms_find(packed, offset, &function))
			g_assert(offset - function.start < function.size &&
				 strlen(function.name) < g_bytes_get_size(packed));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) file = fuzz_file(data, size);
	uint64_t start = kallsyms_address(file.path, KERNEL_TEXT_START);
	g_autoptr(GBytes) kernel = kallsyms_pack(file.path, NULL, start);
	g_autoptr(GBytes) module = kallsyms_pack(file.path, "ext4", start + 1024);
	g_autoptr(GBytes) cached = g_bytes_new(data, size);
	look_up(kernel);
	look_up(module);
	look_up(cached);
	g_autoptr(GBytes) slice = kernel ? kallsyms_slice(kernel, 1024, 2048) : NULL;
	look_up(slice);
	return 0;
}
