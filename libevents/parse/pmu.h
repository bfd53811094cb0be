/* A source of events as sysfs describes it, in bus/event_source/devices. */
#pragma once

#include "libevents/catalog.h"
#include "libevents/internal/listing.h"
#include "libevents/parse/draft.h"

#include <limits.h>

typedef struct {
	char name[EVENT_WORD_SIZE];
	char directory[PATH_MAX];
	uint32_t type;
	bool core;
} Pmu;

enum {
	MOST_CORE_KINDS = 8
};

const char *sysfs_root(const TallyParseOptions *options);

DirectoryListing pmu_names(const TallyParseOptions *options);
bool pmu_find(const TallyParseOptions *options, const char *name, Pmu *pmu);

/* The PMUs of a CPU that has several kinds of core. On other machines there are none. */
size_t pmu_core_kinds(const TallyParseOptions *options, Pmu kinds[MOST_CORE_KINDS]);

/* What is in its "format" or "events" folder. */
DirectoryListing pmu_list(const Pmu *pmu, const char *folder);
bool pmu_read(const Pmu *pmu, const char *folder, const char *name, char *text, size_t size);

/* False for the files beside an event that hold its scale, its unit and so on. */
bool pmu_is_event_file(const char *name);

/* Gives the event this PMU's name and CPUs. The second does so for the PMU of the event's type. */
void pmu_adopt(const Pmu *pmu, Draft *draft);
void pmu_adopt_by_type(Draft *draft);

/* Makes a generic hardware or cache event count on one kind of core. */
void pmu_bind_generic(const Pmu *kind, Draft *draft);

void pmu_visit_events(const TallyParseOptions *options, TallyCatalogVisitor *visit, void *context);
void pmu_visit(const TallyParseOptions *options, TallyPmuVisitor *visit, void *context);
