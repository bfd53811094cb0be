#include "tools/formats/export/html.h"

#include "tools/formats/export/flame_style.h"
#include "tools/formats/export/html_data.h"
#include "tools/profile/notes.h"

#include <zlib.h>

/* The build makes these lists of bytes from the files in page/. */
static const char style[] = {
#include "tools/formats/export/page_style.inc"
};
static const char body[] = {
#include "tools/formats/export/page_body.inc"
};
static const char script[] = {
#include "tools/formats/export/page_script.inc"
};

enum {
	SHA256_SIZE = 32
};

static char *script_digest(void)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_checksum_update(checksum, (const guchar *)script, -1);
	uint8_t digest[SHA256_SIZE];
	gsize size = sizeof digest;
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

/* Base64 cannot end an element, so no name in the profile is ever read as markup. */
static char *pack(const void *bytes, size_t size)
{
	uLongf packed_size = compressBound(size);
	g_autofree Bytef *packed = g_malloc(packed_size);
	if (compress(packed, &packed_size, bytes, size) != Z_OK)
		g_error("out of memory");
	return g_base64_encode(packed, packed_size);
}

static void write_page(const Flame *flame, json_object *about, FILE *out)
{
	g_autoptr(GByteArray) columns = html_data_encode(flame, about);
	size_t size;
	const char *json = json_object_to_json_string_length(about, JSON_C_TO_STRING_PLAIN, &size);
	g_autofree char *packed_about = pack(json, size);
	g_autofree char *packed_columns = pack(columns->data, columns->len);
	g_autofree char *digest = script_digest();
	fprintf(out,
		"<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"connect-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>tally</title>\n<style>\n%s</style>\n</head>\n<body>\n%s"
		"<script id=\"about\" type=\"application/octet-stream\">%s</script>\n"
		"<script id=\"columns\" type=\"application/octet-stream\">%s</script>\n"
		"<script type=\"module\">%s</script>\n</body>\n</html>\n",
		digest, style, body, packed_about, packed_columns, script);
}

static void set_texts(json_object *about, const char *key, const GPtrArray *texts)
{
	json_object *array = json_set_array(about, key);
	for (guint i = 0; i < texts->len; i++)
		json_object_array_add(array, json_text(texts->pdata[i]));
}

static void set_events(json_object *about, const ProfileEvent *events, uint32_t count)
{
	json_object *array = json_set_array(about, "events");
	for (uint32_t i = 0; i < count; i++) {
		json_object *event = json_object_new_object();
		json_set_text(event, "name", events[i].name);
		json_set_text(event, "unit", events[i].unit);
		json_object_array_add(array, event);
	}
}

bool html_write(Profile *profile, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(Flame) flame = flame_new(profile, NULL);
	g_autoptr(GPtrArray) facts = flame_facts(profile);
	g_autoptr(GPtrArray) warnings = profile_notes(profile);
	g_autoptr(json_object) about = json_object_new_object();
	json_set_text(about, "title", flame_title(profile));
	set_texts(about, "facts", facts);
	set_texts(about, "warnings", warnings);
	set_events(about, profile->events, profile->event_count);
	json_object_array_add(json_set_array(about, "scales"), json_object_new_int(1));
	write_page(flame, about, out);
	return true;
}

static char *describe_side(const char *side, const Profile *profile)
{
	g_autoptr(GPtrArray) facts = flame_facts(profile);
	g_ptr_array_add(facts, NULL);
	g_autofree char *joined = g_strjoinv(", ", (char **)facts->pdata);
	return g_strdup_printf("%s: %s", side, *joined ? joined : flame_title(profile));
}

bool html_write_diff(HtmlSide before, HtmlSide after, const GPtrArray *warnings, FILE *out,
		     G_GNUC_UNUSED GError **error)
{
	g_autoptr(Flame) flame = flame_new(before.profile, after.profile);
	g_autoptr(GPtrArray) facts = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(facts, describe_side("before", before.profile));
	g_ptr_array_add(facts, describe_side("after", after.profile));
	const char *old = flame_title(before.profile), *new = flame_title(after.profile);
	g_autofree char *title =
		g_str_equal(old, new) ? g_strdup(new) : g_strdup_printf("%s → %s", old, new);

	g_autoptr(json_object) about = json_object_new_object();
	json_set_text(about, "title", title);
	set_texts(about, "facts", facts);
	set_texts(about, "warnings", warnings);
	set_events(about, before.profile->events, 1);
	json_object *scales = json_set_array(about, "scales");
	json_object_array_add(scales, json_object_new_double(before.scale));
	json_object_array_add(scales, json_object_new_double(after.scale));
	write_page(flame, about, out);
	return true;
}
