#include "libevents/catalog.h"

#include "libevents/internal/sized.h"
#include "libevents/parse/cpu_model.h"
#include "libevents/parse/generic.h"
#include "libevents/parse/pmu.h"
#include "libevents/parse/tracepoint.h"

bool tally_catalog_events(unsigned kinds, const TallyParseOptions *given,
			  TallyCatalogVisitor *visit, void *context, TallyError *error)
{
	TallyParseOptions options;
	if (!sized_read(&options, sizeof options, given, error))
		return false;
	generic_visit(kinds, visit, context);
	if (kinds & TALLY_KIND_PMU)
		pmu_visit_events(&options, visit, context);
	if (kinds & TALLY_KIND_CPU)
		cpu_model_visit_events(visit, context);
	return !(kinds & TALLY_KIND_TRACEPOINT) ||
	       tracepoint_visit(&options, visit, context, error);
}

static void note_core(void *has_core, const TallyPmu *pmu)
{
	*(bool *)has_core |= pmu->core;
}

void tally_catalog_pmus(const TallyParseOptions *given, TallyPmuVisitor *visit, void *context)
{
	TallyParseOptions options;
	if (!sized_read(&options, sizeof options, given, NULL))
		return;
	pmu_visit(&options, visit, context);
	/* libpfm4 goes by the CPU's model number, also where a hypervisor hides the counters. */
	bool has_core = false;
	pmu_visit(&options, note_core, &has_core);
	if (has_core)
		cpu_model_visit_pmus(visit, context);
}
