#include "tools/oprofile/profile_spec.h"

#include "tools/oprofile/old_command.h"

#include <stdint.h>

static const char *const tags[SPEC_TAG_COUNT] = {
	[SPEC_IMAGE] = "image",
	[SPEC_IMAGE_EXCLUDE] = "image-exclude",
	[SPEC_LIB_IMAGE] = "lib-image",
	[SPEC_LIB_IMAGE_EXCLUDE] = "lib-image-exclude",
	[SPEC_SESSION] = "session",
	[SPEC_SESSION_EXCLUDE] = "session-exclude",
	[SPEC_ARCHIVE] = "archive",
	[SPEC_EVENT] = "event",
	[SPEC_COUNT] = "count",
	[SPEC_UNIT_MASK] = "unit-mask",
	[SPEC_CPU] = "cpu",
	[SPEC_TGID] = "tgid",
	[SPEC_TID] = "tid",
};

static ProfileSpec *profile_spec_new(void)
{
	ProfileSpec *spec = g_new(ProfileSpec, 1);
	for (SpecTag tag = 0; tag < SPEC_TAG_COUNT; tag++) {
		spec->words[tag] = g_ptr_array_new_with_free_func(g_free);
		spec->numbers[tag] = g_array_new(false, false, sizeof(uint64_t));
	}
	return spec;
}

void profile_spec_free(ProfileSpec *spec)
{
	for (SpecTag tag = 0; tag < SPEC_TAG_COUNT; tag++) {
		g_ptr_array_unref(spec->words[tag]);
		g_array_unref(spec->numbers[tag]);
	}
	g_free(spec);
}

GStrv split_commas(const char *text)
{
	GPtrArray *list = g_ptr_array_new();
	while (text && *text) {
		g_autoptr(GString) member = g_string_new(NULL);
		for (; *text && *text != ','; text++) {
			text += g_str_has_prefix(text, "\\,");
			g_string_append_c(member, *text);
		}
		text += *text == ',';
		if (*g_strstrip(member->str))
			g_ptr_array_add(list, g_strdup(member->str));
	}
	g_ptr_array_add(list, NULL);
	return (GStrv)g_ptr_array_free(list, false);
}

static bool add_numbers(ProfileSpec *spec, SpecTag tag, const char *text, GError **error)
{
	g_auto(GStrv) members = split_commas(text);
	for (size_t i = 0; members[i]; i++) {
		const char *member = members[i];
		if (g_ascii_strcasecmp(member, "all") == 0)
			continue;
		bool hex = g_ascii_strncasecmp(member, "0x", 2) == 0;
		guint64 number;
		if (!g_ascii_string_to_unsigned(member + (hex ? 2 : 0), hex ? 16 : 10, 0,
						tag >= SPEC_CPU ? INT32_MAX : UINT64_MAX, &number,
						NULL))
			return usage_fail(error, "%s:%s is not a list of numbers", tags[tag], text);
		g_array_append_val(spec->numbers[tag], number);
	}
	return true;
}

static bool add_word(ProfileSpec *spec, const char *word, GError **error)
{
	size_t length = strcspn(word, ":");
	if (!word[length] || memchr(word, '/', length)) {
		if (word[0] == '{' || g_str_has_suffix(word, "}"))
			return usage_fail(error, "'%s': put spaces around each brace", word);
		g_ptr_array_add(spec->words[SPEC_BARE], g_strdup(word));
		return true;
	}
	const char *value = word + length + 1;
	for (SpecTag tag = SPEC_IMAGE; tag < SPEC_TAG_COUNT; tag++) {
		if (strlen(tags[tag]) != length ||
		    g_ascii_strncasecmp(word, tags[tag], length) != 0)
			continue;
		if (!value[strspn(value, ", ")])
			return usage_fail(error, "'%s' needs a value after the colon", word);
		if (tag >= SPEC_COUNT)
			return add_numbers(spec, tag, value, error);
		g_autofree char **members = split_commas(value);
		for (char **member = members; *member; member++)
			g_ptr_array_add(spec->words[tag], *member);
		return true;
	}
	g_autoptr(GString) known = g_string_new(NULL);
	for (SpecTag tag = SPEC_IMAGE; tag < SPEC_TAG_COUNT; tag++)
		g_string_append_printf(known, " %s:", tags[tag]);
	return usage_fail(error, "'%s' is no profile specification. There are:%s", word,
			  known->str);
}

/* Takes the words outside braces, and those in pair number `wanted`. Counts the pairs. */
static bool add_words(ProfileSpec *spec, char *const *words, unsigned wanted, unsigned *pairs,
		      GError **error)
{
	bool inside = false;
	for (*pairs = 0; *words; words++) {
		bool opens = g_str_equal(*words, "{"), closes = g_str_equal(*words, "}");
		if ((opens && inside) || (closes && !inside))
			return usage_fail(error, "a '%s' is out of place", *words);
		inside ^= opens || closes;
		*pairs += closes;
		if (!opens && !closes && (!inside || *pairs == wanted) &&
		    !add_word(spec, *words, error))
			return false;
	}
	if (inside)
		return usage_fail(error, "a '{' is not closed");
	return *pairs == 0 || *pairs == 2 ||
	       usage_fail(error, "a comparison takes two pairs of braces: { BEFORE } { AFTER }");
}

GPtrArray *profile_specs_parse(char *const *words, GError **error)
{
	g_autoptr(GPtrArray) specs =
		g_ptr_array_new_with_free_func((GDestroyNotify)profile_spec_free);
	for (unsigned i = 0, pairs = 1; i < pairs; i++) {
		g_ptr_array_add(specs, profile_spec_new());
		if (!add_words(specs->pdata[i], words, i, &pairs, error))
			return NULL;
	}
	return g_steal_pointer(&specs);
}
