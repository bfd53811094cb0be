#include "libevents/parse/cpu_model.h"

#include "libevents/parse/modifiers.h"
#include "libevents/parse/nearest.h"
#include "libevents/parse/pmu.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#define PFM_FUNCTIONS(each)                                                                        \
	each(initialize) each(strerror) each(find_event) each(get_event_next) each(get_event_info) \
		each(get_event_attr_info) each(get_pmu_info) each(get_os_event_encoding)

typedef struct {
#define DECLARE(function) __typeof__ (&pfm_##function)(function);
	PFM_FUNCTIONS(DECLARE)
} Pfm;

enum {
	MOST_UNIT_MASKS = 256
};

typedef struct {
	pfm_event_info_t info;
	pfm_pmu_info_t pmu;
	TallyUnitMask masks[MOST_UNIT_MASKS];
	size_t mask_count;
} ModelEvent;

/*
 * libpfm4 is loaded on first use: relocating its tables takes as long as a whole short recording.
 */
static bool load(Pfm *pfm)
{
	void *library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NODELETE);
	if (!library)
		return false;
	bool whole = true;
#define LOOK_UP(function) whole &= (pfm->function = dlsym(library, "pfm_" #function)) != NULL;
	PFM_FUNCTIONS(LOOK_UP)
	dlclose(library);
	return whole && pfm->initialize() == PFM_SUCCESS;
}

/* libpfm4 repeats the kernel's generic events and tracepoints as PMUs of its own. */
static bool describe_pmu(const Pfm *pfm, int number, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof *pmu };
	return pfm->get_pmu_info(number, pmu) == PFM_SUCCESS &&
	       pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool describe_event(const Pfm *pfm, int index, ModelEvent *event)
{
	event->info = (pfm_event_info_t){ .size = sizeof event->info };
	if (index < 0 || pfm->get_event_info(index, PFM_OS_NONE, &event->info) != PFM_SUCCESS ||
	    !describe_pmu(pfm, event->info.pmu, &event->pmu))
		return false;
	event->mask_count = 0;
	for (int i = 0; i < event->info.nattrs && event->mask_count < MOST_UNIT_MASKS; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };
		if (pfm->get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			event->masks[event->mask_count++] =
				(TallyUnitMask){ mask.name, mask.desc, mask.code, mask.is_dfl };
	}
	return true;
}

static const char *find_mask(const ModelEvent *event, const char *name)
{
	for (size_t i = 0; i < event->mask_count; i++)
		if (strcasecmp(name, event->masks[i].name) == 0)
			return event->masks[i].name;
	return NULL;
}

/*
 * Applies the fields that are our modifiers, and appends the others to the text for libpfm4.
 * `stray` gets a field that should have been a unit mask and is none.
 */
static bool take_fields(Draft *draft, const ModelEvent *event, char *fields, const char **stray)
{
	while (fields) {
		const char *field = strsep(&fields, ":.");
		const char *mask = find_mask(event, field);
		if (!mask && is_modifier_list(field)) {
			if (!modifiers_apply(draft, field))
				return false;
			continue;
		}
		if (!mask && !strchr(field, '='))
			*stray = field;
		TEXT_APPEND(draft->event->base, ":%s", mask ? mask : field);
	}
	return true;
}

static bool fail_unit_mask(Draft *draft, const ModelEvent *event, const char *stray)
{
	Nearest nearest = { .typed = stray ? stray : "" };
	char advice[600];
	TEXT_SET(advice, "%s has %s", event->info.name, event->mask_count ? "these:" : "none.");
	for (size_t i = 0; i < event->mask_count; i++) {
		nearest_offer(&nearest, event->masks[i].name);
		TEXT_APPEND(advice, " %s", event->masks[i].name);
	}
	if (stray)
		return nearest_fail(&nearest, draft->error, "unit mask", advice);
	return fail_invalid(draft->error, "it needs a unit mask\n%s", advice);
}

static bool encode(const Pfm *pfm, Draft *draft, const ModelEvent *model, const char *stray)
{
	/* libpfm4 writes as much as its own perf_event_attr holds, which may be more than ours. */
	struct perf_event_attr attr[2] = { 0 };
	pfm_perf_encode_arg_t encoding = { .size = sizeof encoding, .attr = attr };
	TallyEvent *event = draft->event;
	int status = pfm->get_os_event_encoding(event->base, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						&encoding);
	if (status == PFM_ERR_UMASK || (status == PFM_ERR_ATTR && stray))
		return fail_unit_mask(draft, model, stray);
	if (status != PFM_SUCCESS)
		return fail_invalid(draft->error, "libpfm4 cannot encode it: %s",
				    pfm->strerror(status));

	draft_set_code(draft, attr->type, attr->config);
	event->attr.config1 = attr->config1;
	event->attr.config2 = attr->config2;
	event->info.unit_mask = model->mask_count ? attr->config >> 8 & 0xff : 0;
	pmu_adopt_by_type(draft);
	return modifiers_apply(draft, attr->exclude_kernel ? "u" : attr->exclude_user ? "k" : "");
}

Match cpu_model_find(Draft *draft, const char *name, const char *fields)
{
	/* Vendors write EVENT.MASK. */
	char text[EVENT_TEXT_SIZE];
	TEXT_SET(text, "%s%s%s", name, fields ? ":" : "", fields ? fields : "");
	const char *model_end = strstr(name, "::");
	int prefix = model_end ? (int)(model_end - name) + 2 : 0;
	char *rest = text + prefix;
	strsep(&rest, ":.");

	Pfm pfm;
	ModelEvent event;
	if (strpbrk(name, ", ") || !load(&pfm) ||
	    !describe_event(&pfm, pfm.find_event(text), &event))
		return MATCH_NONE;
	TEXT_SET(draft->event->base, "%s%s%s", prefix ? event.pmu.name : "", prefix ? "::" : "",
		 event.info.name);
	const char *stray = NULL;
	return match_if(take_fields(draft, &event, rest, &stray) &&
			encode(&pfm, draft, &event, stray));
}

static void visit_model(const Pfm *pfm, const pfm_pmu_info_t *pmu, TallyCatalogVisitor *visit,
			void *context)
{
	for (int index = pmu->first_event; index >= 0; index = pfm->get_event_next(index)) {
		ModelEvent event;
		if (!describe_event(pfm, index, &event))
			continue;
		char name[EVENT_TEXT_SIZE];
		TEXT_SET(name, "%s::%s", pmu->name, event.info.name);
		bool is_plain = pfm->find_event(event.info.name) == index;
		visit(context,
		      &(TallyCatalogEntry){ .kind = TALLY_KIND_CPU,
					    .name = is_plain ? event.info.name : name,
					    .description = event.info.desc ? event.info.desc : "",
					    .unit_masks = event.masks,
					    .unit_mask_count = event.mask_count });
	}
}

/* The library that is loaded may know more models than the header that we were built with. */
static int next_model(const Pfm *pfm, int after, pfm_pmu_info_t *pmu)
{
	for (int number = after + 1; number < 4 * PFM_PMU_MAX; number++)
		if (describe_pmu(pfm, number, pmu) && pmu->is_present)
			return number;
	return 0;
}

void cpu_model_visit_events(TallyCatalogVisitor *visit, void *context)
{
	Pfm pfm;
	pfm_pmu_info_t pmu;
	if (!load(&pfm))
		return;
	for (int number = 0; (number = next_model(&pfm, number, &pmu));)
		visit_model(&pfm, &pmu, visit, context);
}

void cpu_model_visit_pmus(TallyPmuVisitor *visit, void *context)
{
	Pfm pfm;
	pfm_pmu_info_t pmu;
	if (!load(&pfm))
		return;
	for (int number = 0; (number = next_model(&pfm, number, &pmu));)
		visit(context, &(TallyPmu){ .name = pmu.name,
					    .description = pmu.desc,
					    .from_libpfm = true,
					    .core = pmu.type == PFM_PMU_TYPE_CORE,
					    .terms = "" });
}
