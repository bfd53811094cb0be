#include "tools/profile/pattern.h"

#include "libsample/cgroup/cgroup_path.h"
#include "tools/profile/profile.h"

#include <fnmatch.h>

enum {
	COMM_LENGTH = 15
};

static bool text_matches(const char *pattern, const char *text)
{
	return g_str_equal(pattern, text) ||
	       (strpbrk(pattern, "*?[") && !fnmatch(pattern, text, 0));
}

char *symbol_bare_name(const char *name)
{
	static const char *const suffixes[] = { " [clone ", ".cold", ".part.", ".constprop.",
						".isra." };
	GString *bare = g_string_new(NULL);
	unsigned depth = 0;
	for (const char *at = name; *at; at++) {
		if (!depth && g_str_has_prefix(at, "operator")) {
			g_string_append(bare, at);
			break;
		}
		depth += *at == '<' && (depth || at > name);
		if (!depth)
			g_string_append_c(bare, *at);
		depth -= *at == '>' && depth;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		const char *suffix = strstr(bare->str, suffixes[i]);
		if (suffix)
			g_string_truncate(bare, suffix - bare->str);
	}
	/* Rust writes f::<T>. */
	if (g_str_has_suffix(bare->str, "::"))
		g_string_truncate(bare, bare->len - strlen("::"));
	return g_string_free(bare, FALSE);
}

/* Go writes path/package.Type.method. A glob will not do: dots part many other names too. */
static bool is_end_of_go_name(const char *pattern, const char *name)
{
	size_t length = strlen(name), typed = strlen(pattern);
	return typed && typed < length && g_str_has_suffix(name, pattern) &&
	       strchr("./", name[length - typed - 1]);
}

bool symbol_matches(const char *pattern, const char *name)
{
	if (!name)
		return false;
	if (text_matches(pattern, name) || is_end_of_go_name(pattern, name))
		return true;
	/* A name that was copied from a report may have lost its template arguments there. */
	bool is_short = strstr(pattern, "<…>") || strstr(pattern, "<..>");
	g_autofree char *bare_pattern = is_short ? symbol_bare_name(pattern) : NULL;
	pattern = bare_pattern ?: pattern;
	g_autofree char *bare = symbol_bare_name(name);
	for (const char *inner = bare;; inner += strlen("::")) {
		/* Rust writes <Type>::method. */
		if (text_matches(pattern, inner) ||
		    (*inner == '<' && text_matches(pattern, inner + 1)))
			return true;
		inner = strstr(inner, "::");
		if (!inner)
			return false;
	}
}

/* A diff leaves out the line where several functions of one file have one name. */
static bool is_label_without_line(const char *pattern, const char *label)
{
	size_t length = strlen(pattern) - 1;
	return strncmp(pattern, label, length) == 0 && label[length] == ':';
}

bool function_matches(const char *pattern, const char *name, const char *label)
{
	if (symbol_matches(pattern, name))
		return true;
	if (!label)
		return false;
	if (g_str_has_suffix(pattern, ")") &&
	    (text_matches(pattern, label) || is_label_without_line(pattern, label)))
		return true;
	for (const char *scope_end = name; (scope_end = strpbrk(scope_end, ".\\"));)
		if (text_matches(pattern, ++scope_end))
			return true;
	return false;
}

bool any_function_matches(char *const *patterns, const char *name, const char *label)
{
	for (; patterns && *patterns; patterns++)
		if (function_matches(*patterns, name, label))
			return true;
	return false;
}

bool path_matches(const char *pattern, const char *path)
{
	return path && (text_matches(pattern, path) || text_matches(pattern, path_last_part(path)));
}

bool comm_matches(const char *pattern, const char *comm)
{
	return comm && (text_matches(pattern, comm) ||
			(strlen(comm) == COMM_LENGTH && g_str_has_prefix(pattern, comm)));
}

bool service_matches(const char *pattern, const char *service)
{
	if (!service || !g_str_has_suffix(service, ".service"))
		return path_matches(pattern, service);
	g_autofree char *stem = g_strndup(service, strlen(service) - strlen(".service"));
	return text_matches(pattern, service) || text_matches(pattern, stem);
}

bool container_matches(const char *pattern, const char *container)
{
	return path_matches(pattern, container) ||
	       (container && *pattern && strlen(container) == CONTAINER_ID_LENGTH &&
		g_ascii_strncasecmp(pattern, container, strlen(pattern)) == 0);
}

bool host_matches(const char *pattern, const char *host)
{
	return host && (g_str_equal(pattern, host) || fnmatch(pattern, host, FNM_CASEFOLD) == 0);
}

bool cgroup_matches(const char *ancestor, const char *cgroup)
{
	if (!cgroup || !g_str_has_prefix(cgroup, ancestor))
		return false;
	char next = cgroup[strlen(ancestor)];
	return !next || next == '/' || g_str_equal(ancestor, "/");
}

bool any_matches(char *const *patterns, bool (*matches)(const char *, const char *),
		 const char *text)
{
	for (; patterns && *patterns; patterns++)
		if (matches(*patterns, text))
			return true;
	return false;
}
