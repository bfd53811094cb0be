#include "tools/formats/import/oprofile_name.h"

void oprofile_name_free(OprofileName *name)
{
	g_free(name->application.name);
	g_free(name->image.name);
	g_free(name->callee.name);
	g_free(name->event);
	g_free(name);
}

static bool parse_id(const char *text, uint32_t *id)
{
	guint64 number = UNKNOWN_ID;
	bool parsed = g_str_equal(text, "all") ||
		      g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &number, NULL);
	*id = number;
	return parsed;
}

static bool parse_number(const char *text, uint64_t max, uint64_t *number)
{
	bool hex = g_str_has_prefix(text, "0x");
	return g_ascii_string_to_unsigned(text + (hex ? 2 : 0), hex ? 16 : 10, 0, max, number,
					  NULL);
}

static bool parse_anonymous(const char *text, OprofileImage *image)
{
	const char *name_end = g_strrstr(text, "}/");
	if (!name_end)
		return false;
	image->kind = OPROFILE_ANONYMOUS;
	image->name = g_strndup(text, name_end - text);
	g_auto(GStrv) fields = g_strsplit(name_end + strlen("}/"), ".", -1);
	if (g_strv_length(fields) != 3 || !parse_id(fields[0], &image->tgid) ||
	    !parse_number(fields[1], UINT64_MAX, &image->start) ||
	    !parse_number(fields[2], UINT64_MAX - 1, &image->end))
		return false;
	image->end++;
	return image->start < image->end;
}

static bool parse_image(const char *text, OprofileImage *image)
{
	if (g_str_has_prefix(text, "{anon:"))
		return parse_anonymous(text + strlen("{anon:"), image);
	if (g_str_has_prefix(text, "{kern}/")) {
		image->kind = OPROFILE_KERNEL;
		text += strlen("{kern}/");
	} else if (g_str_has_prefix(text, "{root}/")) {
		image->kind = OPROFILE_FILE;
		text += strlen("{root}");
	} else {
		image->kind = OPROFILE_PROCESS;
	}
	image->name = g_strdup(text);
	return *text;
}

/* Cuts `text` at `found`, and gives what followed the separator there. */
static char *cut(char *found, const char *separator)
{
	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(separator);
}

/* Parses the fields from the right, because an event's own name may hold a dot. */
static bool parse_leaf(char *leaf, OprofileName *name)
{
	const char *fields[5];
	for (size_t i = G_N_ELEMENTS(fields); i > 0; i--) {
		fields[i - 1] = cut(strrchr(leaf, '.'), ".");
		if (!fields[i - 1])
			return false;
	}
	name->event = g_strdup(leaf);
	return *leaf && parse_number(fields[0], UINT32_MAX, &name->period) &&
	       parse_number(fields[1], UINT64_MAX, &name->unit_mask) &&
	       parse_id(fields[2], &name->tgid) && parse_id(fields[3], &name->tid) &&
	       parse_id(fields[4], &name->cpu);
}

OprofileName *oprofile_name_parse(const char *path)
{
	g_autofree char *application = g_strdup(path);
	char *leaf = cut(strrchr(application, '/'), "/");
	char *image = cut(strstr(application, "/{dep}/"), "/{dep}/");
	if (!leaf || !image)
		return NULL;
	char *callee = cut(strstr(image, "/{cg}/"), "/{cg}/");

	g_autoptr(OprofileName) name = g_new0(OprofileName, 1);
	if (!parse_leaf(leaf, name) || !parse_image(application, &name->application) ||
	    !parse_image(image, &name->image) || (callee && !parse_image(callee, &name->callee)))
		return NULL;
	return g_steal_pointer(&name);
}
