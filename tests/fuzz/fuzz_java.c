/* The memory of a JVM: its tables, and a thread whose registers are the first words. */
#include "daemon/runtimes/java/java.h"
#include "tests/fuzz/fuzz_trace.h"

/* The members of a real one, packed closely to keep the inputs small. */
static const JavaLayout layout = {
	.release = 21,
	.heap_end = 8,
	.heap_segment_map = 16,
	.heap_segment_bits = 24,
	.block_size = 8,
	.queue_size = 8,
	.blob_read = 48,
	.blob_frame_words = 8,
	.blob_frame_complete = 12,
	.compiled_method = 16,
	.compiled_id = 24,
	.compiled_original_pc = 28,
	.parts = { { .short_offset = 32 },
		   { .short_offset = 34 },
		   { .short_offset = 36 },
		   { .short_offset = 38 },
		   { .short_offset = 38 },
		   { .offset = 40 } },
	.pc_desc_size = 8,
	.const_size = 24,
	.const_words = 8,
	.const_flags = 12,
	.const_code_size = 14,
	.const_name = 16,
	.pool_size = 16,
	.pool_length = 8,
	.pool_file = 12,
	.symbol_text = 2,
	.thread_stack_size = 8,
	.thread_anchor = 16,
	.anchor_pc = 8,
	.anchor_fp = 16,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Cursor memory = cursor_over(data, size);
	Interpreter interpreter = { .target.runtime = RUNTIME_JAVA };
	for (size_t i = 0; i < JAVA_SYMBOL_COUNT; i++)
		interpreter.target.java.symbols[i] = 0x80 + 8 * i;
	java_attach(&(RemoteMemory){ fuzz_read, &memory }, &interpreter);

	RuntimeTarget target = { .runtime = RUNTIME_JAVA,
				 .java = { .id = 1,
					   .heaps = 0x60,
					   .interpreter = 0x68,
					   .call_stub_return = 0x70,
					   .layout = layout } };
	fuzz_trace(&target, data, size);
	return 0;
}
