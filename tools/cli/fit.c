#include "tools/cli/fit.h"

#include <glib.h>
#include <stdbool.h>

static size_t character_width(const char *text)
{
	if ((unsigned char)*text < 0x80)
		return 1;
	gunichar character = g_utf8_get_char(text);
	return g_unichar_iszerowidth(character) ? 0 : 1 + !!g_unichar_iswide(character);
}

size_t text_width(const char *text)
{
	size_t width = 0;
	for (; *text; text = g_utf8_next_char(text))
		width += character_width(text);
	return width;
}

size_t text_fitting_length(const char *text, size_t width)
{
	const char *end = text;
	for (; *end && character_width(end) <= width; end = g_utf8_next_char(end))
		width -= character_width(end);
	return end - text;
}

const char *text_glyph(const char *fancy, const char *ascii)
{
	return g_get_charset(NULL) ? fancy : ascii;
}

static const char *ellipsis(void)
{
	return text_glyph("…", "..");
}

static char *cut_end(const char *text, size_t width)
{
	const char *mark = width > text_width(ellipsis()) ? ellipsis() : "";
	int length = text_fitting_length(text, width - text_width(mark));
	return g_strdup_printf("%.*s%s", length, text, mark);
}

static char *cut_start(const char *text, size_t width)
{
	const char *mark = width > text_width(ellipsis()) ? ellipsis() : "";
	for (size_t left = text_width(text); left > width - text_width(mark);
	     text = g_utf8_next_char(text))
		left -= character_width(text);
	return g_strconcat(mark, text, NULL);
}

static char *cut_middle(const char *text, size_t width)
{
	int head = text_fitting_length(text, width / 3);
	g_autofree char *tail = cut_start(text + head, width - width / 3);
	return g_strdup_printf("%.*s%s", head, text, tail);
}

/*
 * The length of a token at `text` whose brackets do not nest, such as "operator<<" or "->"; else 0.
 */
static size_t bracketless_length(const char *text)
{
	static const char *const parts[] = { "operator()", "(anonymous namespace)", "->" };
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (g_str_has_prefix(text, parts[i]))
			return strlen(parts[i]);
	if (g_str_has_prefix(text, "operator"))
		return strlen("operator") + strspn(text + strlen("operator"), "<>=-");
	return 0;
}

/*
 * Replaces what lies in `brackets`, from nesting level `kept` inwards, by an ellipsis. Brackets
 * that qualify rather than follow a name stay: Rust's <T as Trait>::f and Go's pkg.(*T).f.
 */
static char *collapse(const char *name, const char *brackets, unsigned kept)
{
	GString *text = g_string_new(NULL);
	unsigned depth = 0;
	for (const char *at = name; *at;) {
		size_t length = bracketless_length(at);
		bool qualifies = !depth && (at == name || at[-1] == '.');
		bool opens = !length && *at == brackets[0] && !qualifies;
		if (!length && *at == brackets[1] && depth)
			depth--;
		length = MAX(length, 1);
		if (depth <= kept)
			g_string_append_len(text, at, length);
		if (opens && depth++ == kept && at[1] != brackets[1])
			g_string_append(text, ellipsis());
		at += length;
	}
	return g_string_free(text, FALSE);
}

/* Drops leading directories and outer scopes, one at a time, until the rest fits. */
static char *drop_scopes(const char *name, size_t width)
{
	const char *rest = name;
	int depth = 0;
	size_t left = text_width(name);
	size_t needed = left;
	for (const char *at = name; *at && needed > width; at = g_utf8_next_char(at)) {
		depth += (*at == '(') - (*at == ')');
		left -= character_width(at);
		if (depth == 0 && (*at == '/' || (at > name && at[-1] == ':' && *at == ':'))) {
			rest = at + 1;
			needed = left + text_width(ellipsis());
		}
	}
	g_autofree char *text = g_strconcat(rest == name ? "" : ellipsis(), rest, NULL);
	return text_fit(text, width, CUT_END);
}

static char *cut_symbol(const char *name, size_t width)
{
	static const struct {
		const char *brackets;
		unsigned kept;
	} steps[] = { { "<>", 2 }, { "<>", 1 }, { "()", 0 }, { "<>", 0 } };

	g_autofree char *text = g_strdup(name);
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
		g_autofree char *longer = text;
		text = collapse(longer, steps[i].brackets, steps[i].kept);
		if (text_width(text) <= width)
			return g_steal_pointer(&text);
	}
	return drop_scopes(text, width);
}

static char *cut_templates(const char *name, size_t width)
{
	for (unsigned kept = 2;; kept--) {
		g_autofree char *text = collapse(name, "<>", kept);
		if (!kept || text_width(text) <= width)
			return g_steal_pointer(&text);
	}
}

/* A container is known by the first digits of its id, which cutting the start would lose. */
static char *cut_cgroup(const char *path, size_t width)
{
	g_autoptr(GRegex) long_id = g_regex_new("([0-9a-f]{12})[0-9a-f]{20,}", 0, 0, NULL);
	g_autofree char *shortened = g_strconcat("\\1", ellipsis(), NULL);
	g_autofree char *text = g_regex_replace(long_id, path, -1, 0, shortened, 0, NULL);
	return text_fit(text ?: path, width, CUT_START);
}

char *text_fit(const char *text, size_t width, Cut cut)
{
	if (cut == CUT_NEVER || text_width(text) <= width)
		return g_strdup(text);
	if (cut == CUT_SYMBOL)
		return cut_symbol(text, width);
	if (cut == CUT_TEMPLATES)
		return cut_templates(text, width);
	if (cut == CUT_CGROUP)
		return cut_cgroup(text, width);
	if (cut == CUT_MIDDLE)
		return cut_middle(text, width);
	return cut == CUT_START ? cut_start(text, width) : cut_end(text, width);
}
