/* Bytes, analysed as the code of each machine. Every rule must lie within them. */
#include "daemon/unwind/analysis/analysis.h"
#include "tests/fuzz/fuzz.h"

enum {
	ADDRESS = 0x1000
};

static void check_range(void *size, uint64_t start, uint64_t end, const Rule *rule)
{
	g_assert(ADDRESS <= start && start <= end && end <= ADDRESS + *(size_t *)size);
	g_assert(rule->kind != RULE_OFFSETS || rule->cfa_offset >= 0);
}

static void check_start(void *size, uint64_t address, uint8_t flag)
{
	g_assert(flag && address - ADDRESS < *(size_t *)size);
}

static bool is_even(void *context, uint64_t address)
{
	(void)context;
	return address % 2 == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint16_t machines[] = { MACHINE_X86_64, MACHINE_ARM64 };
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		CodeWithoutCfi code = { machines[i], data,	  size,
					ADDRESS,     ADDRESS + 4, { is_even, NULL, is_even } };
		analyse_code(&code, &(AnalysisOutput){ check_range, check_start, &size });
	}
	return 0;
}
