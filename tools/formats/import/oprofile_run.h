/* The sample files of one of OProfile's runs, such as samples/current, all checked. */
#pragma once

#include "libsample/store/header.h"
#include "tools/formats/import/oprofile_file.h"
#include "tools/formats/import/oprofile_name.h"

typedef struct {
	OprofileName *name;
	char *bytes;
	OprofileFile content;
	uint32_t counter;
} RunFile;

typedef struct {
	GPtrArray *files; /* at least one; those with arcs come last */
	GArray *counters; /* of CounterInfo */
	GStringChunk *strings;
} OprofileRun;

OprofileRun *oprofile_run_open(const char *path, GError **error);
void oprofile_run_free(OprofileRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OprofileRun, oprofile_run_free)
