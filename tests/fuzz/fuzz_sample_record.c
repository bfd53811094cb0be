/* A sample of any layout. The input is four of the attr's masks, and then the record's fields. */
#include "libevents/sample.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint32_t masks[4];
	if (size < sizeof masks || size > UINT16_MAX)
		return 0;
	memcpy(masks, data, sizeof masks);
	size -= sizeof masks;
	struct perf_event_attr attr = { .sample_type = masks[0],
					.read_format = masks[1],
					.branch_sample_type = masks[2],
					.sample_regs_user = masks[3],
					.sample_regs_intr = masks[3] };
	g_autofree struct perf_event_header *record = g_malloc(sizeof *record + size);
	*record = (struct perf_event_header){ PERF_RECORD_SAMPLE, 0, sizeof *record + size };
	memcpy(record + 1, data + sizeof masks, size);

	TallySample sample = { .size = sizeof sample };
	if (tally_sample_decode(&attr, record, &sample)) {
		g_free(g_memdup2(sample.callchain, sample.callchain_length * 8));
		g_free(g_memdup2(sample.raw, sample.raw_size));
		g_free(g_memdup2(sample.stack, sample.stack_size));
	}
	return 0;
}
