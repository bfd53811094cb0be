/* The flags that say where samples are and which of them are wanted: SELECT in the manual. */
#pragma once

#include "tools/query/store.h"

#include <popt.h>

/* Fields may be set by hand instead of by flags, and are freed with it. A copy borrows them. */
typedef struct {
	Location location; /* with neither a path nor a server, the default session is meant */
	int daemon;
	Selection selection;
	Accuracy accuracy;
	struct TypedOptions *typed;
} SelectOptions;

/* Selects everything. */
SelectOptions *select_options_new(void);
void select_options_free(SelectOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SelectOptions, select_options_free)

/* The kinds of source that a command can read from. */
typedef enum {
	FROM_FILES = 1 << 0,
	FROM_SERVER = 1 << 1,
	FROM_ANYWHERE = FROM_FILES | FROM_SERVER,
} SourceKinds;

/* A row for a command's popt table. */
struct poptOption select_options_row(SelectOptions *options, SourceKinds kinds);
/* Call after command_parse(). Fails with a usage error. */
bool select_options_parse(SelectOptions *options, GError **error);

/* The query for these options and the `detail` that a view needs. It borrows from `options`. */
Query select_options_query(const SelectOptions *options, Detail detail);
/* The flags that name the same place, each after a space, for a command that is suggested. */
char *select_options_place_text(const SelectOptions *options);
/*
 * Stores in the profile's origin the flags that filter and edit stacks: "--comm web --hide
 * 'std::*'".
 */
void select_options_label(const SelectOptions *options, Profile *profile);
