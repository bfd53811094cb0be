#include "tools/debuginfo/flat_names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdbool.h>

char *ada_name_decode(const char *mangled)
{
	/* An S or D starts a code that grows, and libiberty leaves room for only one. */
	const char *growing = strpbrk(mangled, "SD");
	if (growing && strpbrk(growing + 1, "SD"))
		return NULL;
	g_autofree char *decoded = ada_demangle(mangled, DMGL_NO_OPTS);
	return decoded[0] == '<' ? NULL : g_steal_pointer(&decoded);
}

/* What follows one type in a descriptor, or NULL. */
static const char *skip_java_type(const char *at)
{
	at += strspn(at, "[");
	if (*at == 'L')
		at = strchr(at, ';');
	else if (!*at || !strchr("BCDFIJSVZ", *at))
		at = NULL;
	return at ? at + 1 : NULL;
}

static bool is_java_descriptor(const char *at)
{
	if (*at++ != '(')
		return false;
	while (at && *at != ')')
		at = skip_java_type(at);
	at = at ? skip_java_type(at + 1) : NULL;
	return at && !*at;
}

char *java_name_decode(const char *mangled)
{
	size_t class_end = strcspn(mangled, "; (");
	if (mangled[0] != 'L' || class_end < 2 || mangled[class_end] != ';')
		return NULL;
	size_t end = class_end + 1 + strcspn(mangled + class_end + 1, ";:/(");
	if (end == class_end + 1 || !is_java_descriptor(mangled + end))
		return NULL;
	return g_strdelimit(g_strndup(mangled + 1, end - 1), "/;", '.');
}

char *ocaml_name_decode(const char *mangled)
{
	const char *at = mangled + strlen("caml");
	if (!g_str_has_prefix(mangled, "caml") || !g_ascii_isupper(*at) ||
	    (!strstr(at, "__") && !strchr(at, '.')))
		return NULL;
	GString *text = g_string_new(NULL);
	while (*at) {
		bool is_escape = at[0] == '$' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]);
		int byte = is_escape
				   ? 16 * g_ascii_xdigit_value(at[1]) + g_ascii_xdigit_value(at[2])
				   : 0;
		bool is_dot = at[0] == '_' && at[1] == '_';
		g_string_append_c(text, byte ? byte : is_dot ? '.' : *at);
		at += byte ? 3 : is_dot ? 2 : 1;
	}
	return g_string_free(text, FALSE);
}
