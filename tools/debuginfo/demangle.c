#include "tools/debuginfo/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	LONGEST_MANGLED = 8192, /* the C++ demangler's stack grows with its input */
	LONGEST_DEMANGLED = 64 << 10,
};

typedef struct {
	GString *text;
	jmp_buf too_long;
} Output;

/* Back references let a short name stand for gigabytes, and the demanglers cannot be told to stop.
 */
static void append(const char *part, size_t size, void *data)
{
	Output *output = data;
	g_string_append_len(output->text, part, size);
	if (output->text->len > LONGEST_DEMANGLED)
		longjmp(output->too_long, 1);
}

static bool run_demanglers(const char *mangled, GString *text)
{
	Output output = { .text = text };
	if (setjmp(output.too_long))
		return false;
	/* Rust's legacy names are valid C++ names too. */
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, append, &output))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(mangled, DMGL_NO_RECURSE_LIMIT, append, &output);
}

/* Where what a compiler added, such as .cold, begins. Rust's legacy names hold dots of their own.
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

bool is_mangled(const char *name)
{
	return g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
}

static void demangle_in_place(GString *name)
{
	if (name->len > LONGEST_MANGLED || !is_mangled(name->str))
		return;
	size_t length = suffix_start(name->str);
	g_autofree char *mangled = g_strndup(name->str, length);
	g_autoptr(GString) text = g_string_new(NULL);
	if (run_demanglers(mangled, text))
		g_string_prepend(g_string_erase(name, 0, length), text->str);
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
	if (source == NAMES_PERF_MAP || source == NAMES_JITDUMP) {
		drop_tier(text);
	} else if (source != NAMES_IMPORTED) {
		drop_version(text);
		drop_linker_suffixes(text);
	}
	demangle_in_place(text);
	return g_string_free(text, FALSE);
}
