#include "tools/views/web/flags.h"

#include "tools/cli/command.h"

enum {
	MOST_FLAGS = 100
};

/* The flags that a request may give. None of them names a file or a server, or writes anything. */
static const char *const switches[] = {
	"assembly",  "bottom-up", "estimate",  "exact",	    "full-names", "idle", "images",
	"inclusive", "native",	  "no-inline", "processes", "times",	  "tree", NULL,
};
static const char *const single_flags[] = {
	"at",	   "before-since", "before-until", "by",    "callees",
	"callers", "interval",	   "limit",	   "self",  "show",
	"since",   "symbol",	   "threshold",	   "until", NULL,
};
static const char *const repeatable_flags[] = {
	"cgroup", "comm",  "container", "cpu", "event",	  "focus",   "fold", "hide", "host",
	"ignore", "image", "label",	"pid", "process", "service", "tid",  "wait", NULL,
};

GPtrArray *flags_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

static bool is_allowed(const char *name)
{
	return g_strv_contains(switches, name) || g_strv_contains(single_flags, name) ||
	       g_strv_contains(repeatable_flags, name);
}

static char *word_of(const char *name, const char *value)
{
	return g_strconcat("--", name, value ? "=" : NULL, value, NULL);
}

static gboolean have_same_name(const void *a, const void *b)
{
	size_t length = strcspn(a, "=");
	return length == strcspn(b, "=") && memcmp(a, b, length) == 0;
}

static bool has_name_of(const GPtrArray *flags, const char *word)
{
	return g_ptr_array_find_with_equal_func((GPtrArray *)flags, word, have_same_name, NULL);
}

static bool reject(const char *name, const char *problem, GError **error)
{
	g_set_error(error, USAGE_ERROR, 0, "'%s' %s", name, problem);
	return false;
}

bool flags_add_parameter(GPtrArray *flags, const char *name, const char *value, GError **error)
{
	value = value ?: "";
	if (g_str_equal(name, "format"))
		return g_str_equal(value, "json") || reject(name, "can only be json", error);
	if (!is_allowed(name))
		return reject(name, "is not a flag that a request may give", error);
	if (flags->len >= MOST_FLAGS)
		return reject(name, "is one flag too many", error);
	bool is_switch = g_strv_contains(switches, name);
	if (is_switch && g_strv_contains((const char *[]){ "0", "false", NULL }, value))
		return true;
	if (is_switch && !g_strv_contains((const char *[]){ "", "1", "true", NULL }, value))
		return reject(name, "is a switch: give it no value, or 1 or 0", error);
	if (!is_switch && !*value)
		return reject(name, "needs a value", error);
	g_autofree char *word = word_of(name, is_switch ? NULL : value);
	if (!g_strv_contains(repeatable_flags, name) && has_name_of(flags, word))
		return reject(name, "is given twice", error);
	g_ptr_array_add(flags, g_steal_pointer(&word));
	return true;
}

void flags_add_parsed(GPtrArray *allowed, GPtrArray *others, const struct poptOption *table)
{
	for (const struct poptOption *row = table; row->arg; row++) {
		unsigned kind = row->argInfo & POPT_ARG_MASK;
		if (kind == POPT_ARG_INCLUDE_TABLE) {
			flags_add_parsed(allowed, others, row->arg);
			continue;
		}
		GPtrArray *list = is_allowed(row->longName) ? allowed : others;
		if (kind == POPT_ARG_NONE && *(int *)row->arg)
			g_ptr_array_add(list, word_of(row->longName, NULL));
		if (kind == POPT_ARG_STRING && *(char **)row->arg)
			g_ptr_array_add(list, word_of(row->longName, *(char **)row->arg));
		for (char **value = kind == POPT_ARG_ARGV ? *(GStrv *)row->arg : NULL;
		     value && *value; value++)
			g_ptr_array_add(list, word_of(row->longName, *value));
	}
}

void flags_inherit(GPtrArray *flags, const GPtrArray *defaults)
{
	g_autoptr(GPtrArray) inherited = flags_new();
	for (guint i = 0; i < defaults->len; i++)
		if (!has_name_of(flags, defaults->pdata[i]))
			g_ptr_array_add(inherited, g_strdup(defaults->pdata[i]));
	g_ptr_array_extend_and_steal(flags, g_steal_pointer(&inherited));
}
