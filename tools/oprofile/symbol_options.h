/* The options with which opreport and opannotate choose symbols, and spell their names. */
#pragma once

#include "tools/oprofile/separation.h"
#include "tools/profile/symbols.h"

#include <popt.h>

typedef struct {
	char *typed_demangle, *typed_include, *typed_exclude, *typed_merge, *typed_threshold;
	struct poptOption table[6];

	bool mangled;
	Separation merged;
	bool merge_libraries; /* each image counts as an application of its own */
	double threshold;     /* in percent */
	GStrv included, excluded;
} SymbolOptions;

/* A row for a command's popt table. */
struct poptOption symbol_options_row(SymbolOptions *options);
/* Call after parsing. Fails with a usage error. */
bool symbol_options_parse(SymbolOptions *options, GError **error);
void symbol_options_clear(SymbolOptions *options);

/* NULL for a function without a name. */
const char *symbol_options_name(const SymbolOptions *options, Profile *profile, uint32_t function);
bool symbol_options_allow(const SymbolOptions *options, const char *name);

/* Where `word` is among the NULL-terminated `choices`, in any letter case; else -1 and an error. */
int choose_word(const char *option, const char *word, const char *const *choices, GError **error);
