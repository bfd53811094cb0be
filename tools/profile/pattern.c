#include "tools/profile/pattern.h"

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

/* "ns::Map<int>::find<char>" gives "ns::Map::find", and "f.part.0" gives "f". */
static char *bare_name(const char *name)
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

bool symbol_matches(const char *pattern, const char *name)
{
	if (!name)
		return false;
	if (text_matches(pattern, name))
		return true;
	g_autofree char *bare = bare_name(name);
	for (const char *inner = bare;; inner += strlen("::")) {
		if (text_matches(pattern, inner))
			return true;
		inner = strstr(inner, "::");
		if (!inner)
			return false;
	}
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
