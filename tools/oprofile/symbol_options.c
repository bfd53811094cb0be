#include "tools/oprofile/symbol_options.h"

#include "tools/oprofile/old_command.h"
#include "tools/oprofile/profile_spec.h"

struct poptOption symbol_options_row(SymbolOptions *options)
{
	const struct poptOption table[G_N_ELEMENTS(options->table)] = {
		{ "threshold", 't', POPT_ARG_STRING, &options->typed_threshold, 0,
		  "hide what has less than this share", "PERCENT" },
		{ "include-symbols", 'i', POPT_ARG_STRING, &options->typed_include, 0,
		  "only these symbols", "NAME,..." },
		{ "exclude-symbols", 'e', POPT_ARG_STRING, &options->typed_exclude, 0,
		  "not these symbols", "NAME,..." },
		{ "demangle", 'D', POPT_ARG_STRING, &options->typed_demangle, 0,
		  "none, normal or smart (which is normal)", "HOW" },
		{ "merge", 'm', POPT_ARG_STRING, &options->typed_merge, 0,
		  "add up by lib, cpu, tid, tgid, unitmask or all", "LIST" },
	};
	memcpy(options->table, table, sizeof table);
	return (struct poptOption){
		NULL, 0, POPT_ARG_INCLUDE_TABLE, options->table, 0, NULL, NULL
	};
}

int choose_word(const char *option, const char *word, const char *const *choices, GError **error)
{
	for (int i = 0; choices[i]; i++)
		if (g_ascii_strcasecmp(word, choices[i]) == 0)
			return i;
	g_autofree char *list = g_strjoinv(", ", (char **)choices);
	usage_fail(error, "%s: '%s' is none of %s", option, word, list);
	return -1;
}

static bool parse_merge(SymbolOptions *options, GError **error)
{
	const char *const kinds[] = { "lib", "all", "cpu", "tid", "tgid", "unitmask", NULL };
	const Separation merged[] = {
		0, SEPARATE_ALL, SEPARATE_CPUS, SEPARATE_TIDS, SEPARATE_THREADS, 0
	};
	g_auto(GStrv) words = split_commas(options->typed_merge);
	for (char **word = words; *word; word++) {
		int kind = choose_word("--merge", *word, kinds, error);
		if (kind < 0)
			return false;
		options->merge_libraries |= kind <= 1;
		options->merged |= merged[kind];
	}
	return true;
}

static bool parse_threshold(SymbolOptions *options, GError **error)
{
	char *end;
	options->threshold = g_ascii_strtod(options->typed_threshold, &end);
	if (end > options->typed_threshold && !end[strspn(end, " %")] && options->threshold >= 0 &&
	    options->threshold <= 100)
		return true;
	return usage_fail(error, "--threshold: '%s' is not a percentage from 0 to 100",
			  options->typed_threshold);
}

bool symbol_options_parse(SymbolOptions *options, GError **error)
{
	options->included = split_commas(options->typed_include);
	options->excluded = split_commas(options->typed_exclude);
	const char *const styles[] = { "none", "normal", "smart", NULL };
	int style = options->typed_demangle
			    ? choose_word("--demangle", options->typed_demangle, styles, error)
			    : 1;
	options->mangled = style == 0;
	return style >= 0 && parse_merge(options, error) &&
	       (!options->typed_threshold || parse_threshold(options, error));
}

void symbol_options_clear(SymbolOptions *options)
{
	g_free(options->typed_demangle);
	g_free(options->typed_include);
	g_free(options->typed_exclude);
	g_free(options->typed_merge);
	g_free(options->typed_threshold);
	g_strfreev(options->included);
	g_strfreev(options->excluded);
}

const char *symbol_options_name(const SymbolOptions *options, Profile *profile, uint32_t function)
{
	if (!profile_function_is_named(profile, function))
		return NULL;
	const char *mangled = profile->functions[function].range.name;
	return options->mangled && mangled ? mangled : profile_function_name(profile, function);
}

bool symbol_options_allow(const SymbolOptions *options, const char *name)
{
	return (!*options->included || any_matches(options->included, symbol_matches, name)) &&
	       !any_matches(options->excluded, symbol_matches, name);
}
