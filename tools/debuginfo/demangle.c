#include "tools/debuginfo/demangle.h"

#include "libsample/image/long_name.h"
#include "tools/debuginfo/flat_names.h"
#include "tools/debuginfo/nested_names.h"

/*
 * Where a suffix that the compiler added, such as .cold, begins. Rust's legacy names hold dots of
 * their own, so the search starts after their hash.
 */
static size_t suffix_start(const char *mangled)
{
	enum {
		HASH = sizeof "17h0123456789abcdef" - 1
	};
	for (const char *hash = mangled; (hash = strstr(hash, "17h")); hash++)
		if (strspn(hash + 3, "0123456789abcdef") == HASH - 3 && hash[HASH] == 'E') {
			const char *end = hash + HASH;
			return end - mangled + strcspn(end, ".@");
		}
	return strcspn(mangled, ".@");
}

static void demangle_in_place(GString *name, NameSource source)
{
	bool is_nested = nested_name_is_mangled(name->str);
	bool is_ada = source == NAMES_GNAT || g_str_has_prefix(name->str, "_ada_");
	size_t length = name->len;
	if (is_nested || is_ada)
		length = suffix_start(name->str);
	else if (g_str_has_suffix(name->str, "@plt"))
		length -= strlen("@plt");

	g_autofree char *mangled = g_strndup(name->str, length);
	g_autofree char *text = is_nested ? nested_name_decode(mangled)
				: is_ada  ? ada_name_decode(mangled)
					  : java_name_decode(mangled) ?: ocaml_name_decode(mangled);
	if (text)
		g_string_prepend(g_string_erase(name, 0, length), text);
}

/* These differ from build to build, or say nothing about the code. */
static void drop_linker_suffixes(GString *name)
{
	static const char *const numbered[] = { ".llvm.", ".lto_priv.", ".__uniq." };
	for (size_t i = 0; i < G_N_ELEMENTS(numbered); i++) {
		const char *suffix = strstr(name->str, numbered[i]);
		size_t length = strlen(numbered[i]);
		size_t digits = suffix ? strspn(suffix + length, "0123456789ABCDEF") : 0;
		if (digits)
			g_string_erase(name, suffix - name->str, length + digits);
	}
	if (g_str_has_suffix(name->str, ".abi0"))
		g_string_truncate(name, name->len - strlen(".abi0"));
}

static void drop_version(GString *name)
{
	const char *at = strchr(name->str, '@');
	if (at && at != name->str && !g_str_equal(at, "@plt") && !strchr(at, '/'))
		g_string_truncate(name, at - name->str);
}

/* V8 has had several words for a JavaScript function, and a mark for each of its compilers. */
static void drop_tier(GString *name)
{
	static const char *const kinds[] = { "JS:", "LazyCompile:", "Function:",
					     "InterpretedFunction:" };
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(name->str, kinds[i])) {
			size_t length = strlen(kinds[i]);
			length += strspn(name->str + length, "~^+*'");
			g_string_prepend(g_string_erase(name, 0, length), "JS:");
			return;
		}
}

char *demangle(const char *name, NameSource source)
{
	GString *text = g_string_new(name);
	long_name_shorten(text);
	if (source == NAMES_PERF_MAP || source == NAMES_JITDUMP) {
		drop_tier(text);
	} else if (source != NAMES_IMPORTED && !strstr(text->str, LONG_NAME_GAP)) {
		drop_version(text);
		drop_linker_suffixes(text);
	}
	demangle_in_place(text, source);
	return g_string_free(text, FALSE);
}
