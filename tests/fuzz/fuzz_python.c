/* The memory of a CPython, whose version the first byte chooses; and any file, as its program. */
#include "daemon/runtimes/python/python.h"
#include "tests/fuzz/fuzz_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
	g_autoptr(ElfFile) file = elf_file_from_bytes(bytes, IMAGE_VDSO, "input", NULL);
	if (file)
		g_free(interpreter_recognise(file));

	const PythonLayout *layout = size ? python_layout_find(data[0] / 2, data[0] % 2) : NULL;
	if (!layout)
		return 0;
	RuntimeTarget target = { .runtime = RUNTIME_PYTHON,
				 .python = { .types = { 16, 24, 32 }, .layout = *layout } };
	/* This keeps the inputs small. */
	target.python.layout.first_interpreter = 8;
	target.python.layout.interpreter_next = 0;
	target.python.layout.interpreter_threads = 8;
	fuzz_trace(&target, data, size);
	return 0;
}
