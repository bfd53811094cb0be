/* The events that have a name on this machine. Only opening one shows whether it can be counted. */
#pragma once

#include "libevents/event.h"

typedef enum {
	TALLY_KIND_SOFTWARE = 1 << 0,
	TALLY_KIND_HARDWARE = 1 << 1,
	TALLY_KIND_CACHE = 1 << 2,
	TALLY_KIND_PMU = 1 << 3, /* named by a PMU in sysfs */
	TALLY_KIND_CPU = 1 << 4, /* the CPU's own, from libpfm4 */
	TALLY_KIND_TRACEPOINT = 1 << 5,
} TallyEventKind;

typedef struct {
	const char *name;
	const char *description;
	uint64_t code;
	bool is_default;
} TallyUnitMask;

/* These two structs are valid during a visit. The library may add members at their ends. */
typedef struct {
	TallyEventKind kind;
	const char *name;	 /* as tally_event_parse() takes it */
	const char *alias;	 /* another name, or NULL */
	const char *description; /* may be empty */
	const TallyUnitMask *unit_masks;
	size_t unit_mask_count;
} TallyCatalogEntry;

typedef struct {
	const char *name;
	const char *description; /* may be empty */
	bool from_libpfm;	 /* a model, written "name::EVENT"; else in sysfs, "name/TERMS/" */
	bool core;		 /* it has the CPU's own counters */
	const char *terms;	 /* those that sysfs gives a format for, with commas between them */
} TallyPmu;

typedef void TallyCatalogVisitor(void *context, const TallyCatalogEntry *entry);
typedef void TallyPmuVisitor(void *context, const TallyPmu *pmu);

/*
 * Visits the events of a union of kinds, kind by kind in the order above. It fails, after visiting
 * the others, when tracepoints were asked for and cannot be read. `options` may be NULL.
 */
TALLY_API bool tally_catalog_events(unsigned kinds, const TallyParseOptions *options,
				    TallyCatalogVisitor *visit, void *context, TallyError *error);

/* Visits the PMUs that are present, without those that every kernel has, such as "software". */
TALLY_API void tally_catalog_pmus(const TallyParseOptions *options, TallyPmuVisitor *visit,
				  void *context);
