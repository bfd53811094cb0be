#include "tools/debuginfo/nested_names.h"

#include "libsample/image/long_name.h"
#include "tools/debuginfo/child_job.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	LONGEST_DECODED = 64 << 10,
	/* A decoder that fails after this much output has met a limit, not an error. */
	SHORTEST_START = 1024,
	LONGEST_SAFE = 4096, /* the stack that is needed grows with the input */
	MOST_SAFE_STEPS = 8 << 20,
};

typedef enum {
	DECODED_NOTHING,
	DECODED_START,
	DECODED_WHOLE,
} Decoded;

typedef int Demangler(const char *mangled, int options, demangle_callbackref callback, void *data);

typedef struct {
	GString *text;
	jmp_buf too_long;
} Output;

/* The decoders cannot be told to stop, so this jumps out of them. */
static void append(const char *part, size_t size, void *data)
{
	Output *output = data;
	g_string_append_len(output->text, part, size);
	if (output->text->len > LONGEST_DECODED)
		longjmp(output->too_long, 1);
}

static Decoded run(Demangler *decoder, const char *mangled, int options, GString *text)
{
	Output output = { .text = g_string_truncate(text, 0) };
	if (setjmp(output.too_long))
		return DECODED_START;
	if (decoder(mangled, options, append, &output))
		return DECODED_WHOLE;
	return text->len < SHORTEST_START ? DECODED_NOTHING : DECODED_START;
}

/* Only GCJ puts a J, for the type of the result, after a name of plain parts. */
static bool is_gcj(const char *name)
{
	if (!g_str_has_prefix(name, "_ZN"))
		return false;
	char *at = (char *)name + strlen("_ZN");
	while (g_ascii_isdigit(*at)) {
		size_t length = strtoul(at, &at, 10);
		at += strnlen(at, length);
	}
	return g_str_has_prefix(at, "EJ");
}

static void drop_parameters(GString *text)
{
	const char *last = strrchr(text->str, ')');
	int depth = 0;
	for (size_t at = last ? last - text->str : 0; at > 0; at--) {
		depth += (text->str[at] == ')') - (text->str[at] == '(');
		if (depth == 0) {
			/* A template's arguments follow a !, and are kept. */
			if (text->str[at - 1] != '!' && !strchr(last, '.'))
				g_string_truncate(text, at);
			return;
		}
	}
}

static Decoded decode_d(const char *mangled, GString *text)
{
	g_autofree char *decoded = dlang_demangle(mangled, DMGL_NO_OPTS);
	if (!decoded)
		return DECODED_NOTHING;
	drop_parameters(g_string_assign(text, decoded));
	if (text->len <= LONGEST_DECODED)
		return DECODED_WHOLE;
	g_string_truncate(text, LONGEST_DECODED);
	return DECODED_START;
}

static int decode(const char *mangled, GString *text)
{
	if (mangled[1] == 'D')
		return decode_d(mangled, text);
	/* Rust's legacy names are valid C++ names too. */
	Decoded decoded = run(rust_demangle_callback, mangled, DMGL_NO_OPTS, text);
	int options = DMGL_NO_RECURSE_LIMIT | (is_gcj(mangled) ? DMGL_JAVA : 0);
	return decoded ? decoded : run(cplus_demangle_v3_callback, mangled, options, text);
}

/*
 * Decodes the start of a shortened name, by adding an ending that makes it valid: E closes whatever
 * is open, and a name that is local to a function needs one more part. The second half of the
 * output cannot be trusted, and is dropped.
 */
static int decode_start(const char *start, GString *text)
{
	enum {
		PLACES_TRIED = 64,
		DEEPEST_FUNCTION = 8
	};
	g_autofree char *ends = g_strnfill(256, 'E');
	for (int back = 0; back < PLACES_TRIED; back++)
		for (int depth = 0; depth <= DEEPEST_FUNCTION; depth++) {
			g_autofree char *closed =
				g_strdup_printf("%.*s%.*s%s%s", LONG_NAME_START / 2 - back, start,
						depth, ends, depth ? "1x" : "", ends);
			if (decode(closed, text)) {
				g_string_truncate(text, text->len / 2);
				return DECODED_START;
			}
		}
	return DECODED_NOTHING;
}

/* S_, S0_ and so on stand for earlier parts, and T_ and T0_ for a template's arguments. */
static bool is_reference(const char *at, char kind)
{
	size_t digits = 0;
	while (at[0] == kind && digits < 3 &&
	       (g_ascii_isdigit(at[digits + 1]) || g_ascii_isupper(at[digits + 1])))
		digits++;
	return at[0] == kind && at[digits + 1] == '_';
}

/* At packs and a template's arguments, the decoder searches without printing what it passes. */
static bool starts_search(const char *at)
{
	return is_reference(at, 'T') || !strncmp(at, "Dp", 2) || !strncmp(at, "sp", 2) ||
	       !strncmp(at, "sZ", 2);
}

/* Three references can triple the work, and a conversion operator may be parsed twice. */
static bool is_safe_cpp(const char *name)
{
	double steps = strlen(name);
	bool searches = false;
	for (const char *at = name; *at; at++) {
		steps *= is_reference(at, 'S') || is_reference(at, 'T') ? 1.45 : 1;
		steps *= strncmp(at, "cv", 2) == 0 ? 2 : 1;
		searches |= starts_search(at);
	}
	return !searches || steps < MOST_SAFE_STEPS;
}

/* A G and a number declare that many lifetimes, which are counted even where none is printed. */
static bool is_safe_rust(const char *name)
{
	for (const char *at = name + 1; (at = strchr(at, 'G')); at++)
		if ((at[-1] == 'F' || at[-1] == 'D') && strcspn(at, "_") > 3)
			return false;
	return true;
}

/* Whether the limit on its output is enough to bound the work. D's decoder has no such limit. */
static bool is_safe(const char *name)
{
	return strlen(name) <= LONGEST_SAFE && name[1] != 'D' &&
	       (name[1] == 'R' ? is_safe_rust(name) : is_safe_cpp(name));
}

/* What is unsafe in a C++ name is mostly in its parameters, which are not even read. */
static Decoded decode_without_parameters(const char *name, GString *text)
{
	if (name[1] != 'Z' || (name[2] != 'N' && name[2] != 'S' && !g_ascii_isdigit(name[2])))
		return DECODED_NOTHING;
	const char *end = name;
	while (*end && !is_reference(end, 'T') && strncmp(end, "Dp", 2) != 0)
		end++;
	g_autofree char *start = g_strndup(name, end - name);
	return is_safe(start) && decode(start, text) == DECODED_WHOLE ? DECODED_WHOLE
								      : DECODED_NOTHING;
}

bool nested_name_is_mangled(const char *name)
{
	return g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R") ||
	       (g_str_has_prefix(name, "_D") && g_ascii_isdigit(name[2])) ||
	       g_str_has_prefix(name, "_Dmain") || g_str_has_prefix(name, "_GLOBAL__I_") ||
	       g_str_has_prefix(name, "_GLOBAL__D_");
}

char *nested_name_decode(const char *mangled)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *gap = strstr(mangled, LONG_NAME_GAP);
	if (gap)
		return child_job_run(decode_start, mangled, text)
			       ? g_strconcat(text->str, gap, NULL)
			       : NULL;
	Decoded decoded = is_safe(mangled) ? (Decoded)decode(mangled, text)
					   : decode_without_parameters(mangled, text);
	if (!decoded && !is_safe(mangled))
		decoded = child_job_run(decode, mangled, text);
	if (decoded == DECODED_START)
		long_name_append_end(g_string_truncate(text, MIN(text->len, LONG_NAME_START)),
				     mangled);
	return decoded ? g_strdup(text->str) : NULL;
}
