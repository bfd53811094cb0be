#include "tools/select/rule_flags.h"

#include "tools/cli/command.h"

void rule_flags_clear(RuleFlags *flags)
{
	g_strfreev(flags->hide);
	g_strfreev(flags->fold);
	g_free(flags->self);
}

struct poptOption rule_flags_row(RuleFlags *flags)
{
	const struct poptOption table[G_N_ELEMENTS(flags->table)] = {
		{ "hide", 0, POPT_ARG_ARGV, &flags->hide, 0,
		  "take these functions out, and charge their time to the caller", "GLOB,..." },
		{ "fold", 0, POPT_ARG_ARGV, &flags->fold, 0,
		  "end stacks at these functions, and charge their callees to them", "GLOB,..." },
		{ "native", 0, POPT_ARG_NONE, &flags->native, 0,
		  "show an interpreter's own functions too", NULL },
		{ "self", 0, POPT_ARG_STRING, &flags->self, 0,
		  "self time is of the function that holds the code (default), or of the call inlined there",
		  "holder|inlined" },
	};
	memcpy(flags->table, table, sizeof table);
	return (struct poptOption){ .argInfo = POPT_ARG_INCLUDE_TABLE,
				    .arg = flags->table,
				    .descrip = "Editing stacks:" };
}

/* Commas in brackets belong to a name, as in "map<int, int>::find". */
static void split_names(const char *list, GStrvBuilder *names)
{
	int depth = 0;
	for (const char *start = list, *at = list;; at++) {
		if (!*at || (*at == ',' && !depth)) {
			g_autofree char *name = g_strstrip(g_strndup(start, at - start));
			if (*name)
				g_strv_builder_add(names, name);
			start = at + 1;
		}
		if (!*at)
			return;
		if (g_str_has_prefix(at, "operator"))
			at += strlen("operator") - 1 + strspn(at + strlen("operator"), "<>=-");
		else if (strchr("<([", *at))
			depth++;
		else if (strchr(">)]", *at) && depth)
			depth--;
	}
}

static bool parse_names(const char *flag, GStrv *lists, GError **error)
{
	if (!*lists)
		return true;
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	for (char **list = *lists; *list; list++)
		split_names(*list, names);
	g_strfreev(*lists);
	*lists = g_strv_builder_end(names);
	if (!**lists)
		g_set_error(error, USAGE_ERROR, 0, "%s needs the name of a function, or a glob",
			    flag);
	return **lists;
}

bool rule_flags_parse(RuleFlags *flags, GError **error)
{
	const char *self = flags->self ? g_strstrip(flags->self) : "holder";
	flags->inlined_self = g_ascii_strcasecmp(self, "inlined") == 0;
	if (!flags->inlined_self && g_ascii_strcasecmp(self, "holder") != 0) {
		g_set_error(error, USAGE_ERROR, 0, "--self: '%s' is neither holder nor inlined",
			    self);
		return false;
	}
	return parse_names("--hide", &flags->hide, error) &&
	       parse_names("--fold", &flags->fold, error);
}

Detail rule_flags_apply(const RuleFlags *flags, Detail detail)
{
	detail.rules.hide = flags->hide;
	detail.rules.fold = flags->fold;
	detail.rules.native = flags->native;
	detail.rules.inlined_self = flags->inlined_self;
	if (!(detail.flags & DETAIL_WITHOUT_CODE) &&
	    (flags->hide || flags->fold || flags->inlined_self))
		detail.flags |= DETAIL_INLINES;
	return detail;
}
