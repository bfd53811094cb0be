#include "libevents/parse/pmu.h"

#include <fcntl.h>

const char *sysfs_root(const TallyParseOptions *options)
{
	return options->sysfs ? options->sysfs : "/sys";
}

DirectoryListing pmu_names(const TallyParseOptions *options)
{
	char path[PATH_MAX];
	TEXT_SET(path, "%s/bus/event_source/devices", sysfs_root(options));
	return listing_read(AT_FDCWD, path);
}

DirectoryListing pmu_list(const Pmu *pmu, const char *folder)
{
	char path[PATH_MAX];
	TEXT_SET(path, "%s/%s", pmu->directory, folder);
	return listing_read(AT_FDCWD, path);
}

bool pmu_read(const Pmu *pmu, const char *folder, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	TEXT_SET(path, "%s/%s/%s", pmu->directory, folder, name);
	return text_read_file(AT_FDCWD, path, text, size);
}

bool pmu_find(const TallyParseOptions *options, const char *name, Pmu *pmu)
{
	TEXT_SET(pmu->name, "%s", name);
	TEXT_SET(pmu->directory, "%s/bus/event_source/devices/%s", sysfs_root(options), name);
	char text[32];
	uint64_t type;
	if (!pmu_read(pmu, ".", "type", text, sizeof text) || !text_to_number(text, &type))
		return false;
	pmu->type = (uint32_t)type;
	pmu->core = strcmp(name, "cpu") == 0 || pmu_read(pmu, ".", "cpus", text, sizeof text);
	return true;
}

size_t pmu_core_kinds(const TallyParseOptions *options, Pmu kinds[MOST_CORE_KINDS])
{
	SCOPED(release_listing) DirectoryListing names = pmu_names(options);
	size_t count = 0;
	for (int i = 0; i < names.count && count < MOST_CORE_KINDS; i++)
		count += pmu_find(options, listing_name(&names, i), &kinds[count]) &&
			 kinds[count].core;
	return count > 1 ? count : 0;
}

bool pmu_is_event_file(const char *name)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *suffix = strrchr(name, '.');
	for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++)
		if (strcmp(suffix, suffixes[i]) == 0)
			return false;
	return true;
}

void pmu_adopt(const Pmu *pmu, Draft *draft)
{
	TallyEvent *event = draft->event;
	TEXT_SET(event->pmu, "%s", pmu->name);
	event->info.hardware = pmu->core;
	/* The list of a lone core PMU leaves out CPUs that are offline now, and may come later. */
	Pmu kinds[MOST_CORE_KINDS];
	if (pmu->core && !pmu_core_kinds(&draft->options, kinds))
		return;
	char list[4096];
	if (pmu_read(pmu, ".", pmu->core ? "cpus" : "cpumask", list, sizeof list))
		tally_cpus_parse(list, &event->cpus, NULL);
}

void pmu_adopt_by_type(Draft *draft)
{
	SCOPED(release_listing) DirectoryListing names = pmu_names(&draft->options);
	Pmu pmu;
	for (int i = 0; i < names.count; i++)
		if (pmu_find(&draft->options, listing_name(&names, i), &pmu) &&
		    pmu.type == draft->event->attr.type)
			pmu_adopt(&pmu, draft);
}

void pmu_bind_generic(const Pmu *kind, Draft *draft)
{
	TallyEvent *event = draft->event;
	event->attr.config |= (uint64_t)kind->type << 32;
	char base[EVENT_TEXT_SIZE];
	TEXT_SET(base, "%s/%s/", kind->name, event->base);
	TEXT_SET(event->base, "%s", base);
	event->name[0] = '\0';
	pmu_adopt(kind, draft);
}

static void visit_events_of(const Pmu *pmu, TallyCatalogVisitor *visit, void *context)
{
	SCOPED(release_listing) DirectoryListing events = pmu_list(pmu, "events");
	for (int i = 0; i < events.count; i++) {
		const char *event = listing_name(&events, i);
		char name[EVENT_TEXT_SIZE], terms[EVENT_TEXT_SIZE];
		if (!pmu_is_event_file(event) ||
		    !pmu_read(pmu, "events", event, terms, sizeof terms))
			continue;
		TEXT_SET(name, "%s/%s/", pmu->name, event);
		visit(context, &(TallyCatalogEntry){ .kind = TALLY_KIND_PMU,
						     .name = name,
						     .description = terms });
	}
}

void pmu_visit_events(const TallyParseOptions *options, TallyCatalogVisitor *visit, void *context)
{
	SCOPED(release_listing) DirectoryListing names = pmu_names(options);
	Pmu pmu;
	for (int i = 0; i < names.count; i++)
		if (pmu_find(options, listing_name(&names, i), &pmu))
			visit_events_of(&pmu, visit, context);
}

static bool is_generic(const Pmu *pmu)
{
	return (pmu->type < PERF_TYPE_MAX && !pmu->core) || strcmp(pmu->name, "kprobe") == 0 ||
	       strcmp(pmu->name, "uprobe") == 0;
}

void pmu_visit(const TallyParseOptions *options, TallyPmuVisitor *visit, void *context)
{
	SCOPED(release_listing) DirectoryListing names = pmu_names(options);
	for (int i = 0; i < names.count; i++) {
		Pmu pmu;
		if (!pmu_find(options, listing_name(&names, i), &pmu) || is_generic(&pmu))
			continue;
		SCOPED(release_listing) DirectoryListing formats = pmu_list(&pmu, "format");
		char terms[EVENT_TEXT_SIZE] = "";
		for (int j = 0; j < formats.count; j++)
			TEXT_APPEND(terms, "%s%s", j ? "," : "", listing_name(&formats, j));
		visit(context, &(TallyPmu){ .name = pmu.name,
					    .description = "",
					    .core = pmu.core,
					    .terms = terms });
	}
}
