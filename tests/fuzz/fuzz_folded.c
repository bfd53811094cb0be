/* Any bytes as folded stacks: no frame is empty, or holds what separates frames or lines. */
#include "tests/fuzz/fuzz.h"
#include "tools/formats/import/folded_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) input = fuzz_file(data, size);
	FILE *file = fopen(input.path, "re");
	g_autoptr(FoldedReader) reader = folded_reader_new(file);
	for (FoldedStack stack; folded_reader_next(reader, &stack, NULL);)
		for (size_t i = 0; i < stack.depth; i++)
			g_assert(*stack.frames[i] && !strpbrk(stack.frames[i], ";\r\n"));
	fclose(file);
	return 0;
}
