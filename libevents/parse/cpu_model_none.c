/* Stands in for cpu_model.c in a build without libpfm4. */
#include "libevents/parse/cpu_model.h"

Match cpu_model_find(Draft *draft, const char *name, const char *fields)
{
	(void)draft, (void)name, (void)fields;
	return MATCH_NONE;
}

void cpu_model_visit_events(TallyCatalogVisitor *visit, void *context)
{
	(void)visit, (void)context;
}

void cpu_model_visit_pmus(TallyPmuVisitor *visit, void *context)
{
	(void)visit, (void)context;
}
