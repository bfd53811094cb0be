/* opreport's options, and its three layouts. */
#pragma once

#include "tools/oprofile/classes.h"
#include "tools/oprofile/symbol_options.h"

#include <stdio.h>

typedef enum {
	SORT_SAMPLE,
	SORT_APPLICATION,
	SORT_IMAGE,
	SORT_SYMBOL,
	SORT_DEBUG,
	SORT_VMA,
	SORT_KEY_COUNT
} SortKey;

typedef struct {
	SymbolOptions symbols;
	int details, debug_info, accumulated, global_percent, show_address, long_filenames;
	int no_header, reverse;
	GArray *order; /* of SortKey. The keys that it leaves out follow, in the order above. */
	Separation separation; /* none for calls and comparisons */
} OldReport;

/* By application, and under each by image. */
void old_report_images(const OldReport *report, Profile *profile, FILE *out);
/* By symbol. With `before`, which may be NULL, it adds how each share has changed. */
void old_report_symbols(const OldReport *report, Profile *profile, Profile *before, FILE *out);
/* Each symbol between its callers and its callees. */
void old_report_calls(const OldReport *report, Profile *profile, FILE *out);
