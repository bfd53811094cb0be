/* The views of `tally report`. Each prints below the heading, or writes for programs. */
#pragma once

#include "tools/cli/terminal.h"
#include "tools/profile/keys.h"
#include "tools/views/report/cutoff.h"

typedef struct {
	Format format;
	Keys keys;
	bool default_keys; /* --by was not given, so blocked time may get a table with other keys */
	bool inclusive;
	bool bottom_up;
	const char *root; /* of a tree: the pattern of --callers or --callees */
	Cutoff cutoff;
} ReportShape;

typedef struct {
	void (*print)(const ReportShape *shape, Profile *profile, Terminal *terminal);
	bool (*write)(const ReportShape *shape, Profile *profile, FILE *out, GError **error);
} ReportView;

extern const ReportView flat_view, call_tree_view, process_tree_view;

/* The flat view's table of blocked time, for people who gave no keys. */
void blocked_print(const ReportShape *shape, Profile *profile, Terminal *terminal);

/* What a table of rows shows to people by default. */
#define FLAT_CUTOFF ((Cutoff){ .threshold = 0.1, .limit = 40 })
