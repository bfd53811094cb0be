#include "tools/profile/namespace.h"

#include "tools/profile/pattern.h"

#include <glib.h>

#define ANONYMOUS "(anonymous namespace)"

static char *first_group(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* An installed package is one namespace, and any other file is a module of its own. */
static char *namespace_of_file(const char *file)
{
	static const char *const patterns[] = {
		".*/(?:site|dist)-packages/([^/.]+)",
		".*/lib(?:64)?/python[0-9.]+t?/([^/.]+)",
		".*/node_modules/((?:@[^/]+/)?[^/]+)",
		"^(node:[^/]+)",
		"^<frozen ([^.>]+)",
		"([^/]+)/__init__\\.py$",
		"([^/]+?)(?:\\.\\w+)?$",
	};
	char *found = NULL;
	for (size_t i = 0; !found && i < G_N_ELEMENTS(patterns); i++)
		found = first_group(patterns[i], file);
	return found;
}

/* The word before the first "::". In Rust's <T as core::fmt::Debug>::fmt, that is "core". */
static char *outermost_scope(const char *name)
{
	const char *end = strstr(name, "::"), *start = end;
	if (g_str_has_prefix(name, ANONYMOUS))
		return g_strdup(ANONYMOUS);
	while (start > name && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
		start--;
	return start < end ? g_strndup(start, end - start) : NULL;
}

/* `end` is the dot or semicolon after "java.util.HashMap" or "java/util/HashMap". */
static char *java_package(const char *start, const char *end)
{
	g_autofree char *class = g_strdelimit(g_strndup(start, end - start), "/", '.');
	const char *dot = strrchr(class, '.');
	return dot ? g_strndup(class, dot - class) : g_steal_pointer(&class);
}

/* Java's "int java.util.HashMap.size()" and Go's "net/http.(*conn).serve". */
static char *dotted_package(const char *name)
{
	g_autofree char *head = g_strndup(name, strcspn(name, "(["));
	const char *space = strrchr(head, ' '), *last_dot = strrchr(head, '.');
	if (space)
		return name[strlen(head)] == '(' && last_dot > space
			       ? java_package(space + 1, last_dot)
			       : NULL;
	const char *dot = strchr(strrchr(head, '/') ?: head, '.');
	/* GCC numbers nested functions, as in "f.0". */
	return dot && dot > head && !g_ascii_isdigit(dot[1]) ? g_strndup(head, dot - head) : NULL;
}

char *namespace_of(const char *name, const char *file)
{
	if (file && g_regex_match_simple("\\.(java|kt|scala|groovy|clj)$", file, G_REGEX_RAW, 0))
		return java_package(name, strrchr(name, '.') ?: name + strlen(name));
	if (file)
		return first_group("^(\\w+)\\\\", name) ?: namespace_of_file(file);
	g_autofree char *bare = symbol_bare_name(name);
	const char *class_end = strstr(bare, ";::");
	if (*bare == 'L' && class_end)
		return java_package(bare + 1, class_end);
	return strstr(bare, "::") ? outermost_scope(bare) : dotted_package(bare);
}
