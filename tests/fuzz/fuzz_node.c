/* The memory of a Node, whose version of V8 the first two bytes choose. */
#include "daemon/runtimes/node/node.h"
#include "tests/fuzz/fuzz_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const NodeLayout *layout = size >= 2 ? node_layout_find(data[0], data[1]) : NULL;
	if (!layout)
		return 0;
	RuntimeTarget target = { .runtime = RUNTIME_NODE,
				 .node = { .types = { 128, 150, 151, 152, 153, 154, 155 },
					   .layout = *layout } };
	memset(target.node.bytecode_sizes, 0x12, UINT8_MAX);
	fuzz_trace(&target, data, size);
	return 0;
}
