/* The memory of a PHP, whose version the first byte chooses. */
#include "daemon/runtimes/php/php.h"
#include "tests/fuzz/fuzz_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const PhpLayout *layout = size ? php_layout_find(data[0]) : NULL;
	if (!layout)
		return 0;
	RuntimeTarget target = { .runtime = RUNTIME_PHP,
				 .php = { .frameless_functions = 16, .layout = *layout } };
	/* This keeps the inputs small. */
	target.php.layout.current_frame = 8;
	fuzz_trace(&target, data, size);
	return 0;
}
