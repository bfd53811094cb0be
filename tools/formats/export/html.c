#include "tools/formats/export/html.h"

#include "tools/formats/export/flame_style.h"
#include "tools/formats/export/html_data.h"
#include "tools/profile/notes.h"
#include "tools/query/query.h"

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
/* Without an inline icon, a browser asks the server for one, and that request lacks the token. */
static const char icon[] =
	"<link rel=\"icon\" href=\"data:image/svg+xml,%3Csvg viewBox='0 0 16 16' "
	"xmlns='http://www.w3.org/2000/svg'%3E%3Cpath fill='%23d9772f' "
	"d='M1 1h14v4H1zM1 6h10v4H1zM4 11h5v4H4z'/%3E%3C/svg%3E\">\n";

enum {
	SHA256_SIZE = 32,
	MOST_DATA_BYTES = 4750000, /* with the script and style, a page is under 5 MB */
	/* More rows or nodes than these seldom fit, so no time is spent on trying. */
	MOST_ROWS = 600000,
	MOST_NODES = CALL_TREE_MOST_NODES,
	FIRST_DRAWS = 100000,
};

static char *digest_of(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_checksum_update(checksum, (const guchar *)text, -1);
	uint8_t digest[SHA256_SIZE];
	gsize size = sizeof digest;
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

char *html_policy(bool is_served)
{
	g_autofree char *of_style = digest_of(style);
	g_autofree char *of_script = digest_of(script);
	return g_strdup_printf("default-src 'none'; base-uri 'none'; form-action 'none'; "
			       "%s data:; style-src 'sha256-%s'; "
			       "script-src 'sha256-%s'; require-trusted-types-for 'script'",
			       is_served ? "img-src data:; connect-src 'self'" : "connect-src",
			       of_style, of_script);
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

/* dataTag() in page/data.js must spell the tags of the data just as they are written here. */
static void write_page(const char *packed_about, const char *packed_columns, FILE *out)
{
	bool is_served = !*packed_about;
	g_autofree char *policy = html_policy(is_served);
	fprintf(out,
		"<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>tally</title>\n%s<style>%s</style>\n</head>\n<body>\n%s"
		"<script id=\"about\" type=\"application/octet-stream\">%s</script>\n"
		"<script id=\"columns\" type=\"application/octet-stream\">%s</script>\n"
		"<script id=\"saved\" type=\"application/octet-stream\"></script>\n"
		"<script type=\"module\">%s</script>\n</body>\n</html>\n",
		policy, is_served ? icon : "", style, body, packed_about, packed_columns, script);
}

void html_write_served(FILE *out)
{
	write_page("", "", out);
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

/* One profile, or two that are compared. */
typedef struct {
	HtmlSide sides[FLAME_MAX_SIDES];
	size_t side_count;
	const char *title;
	const GPtrArray *warnings;
	const HtmlVerdicts *verdicts; /* NULL for one profile */
} Page;

static char *describe_side(const char *name, const FlameSide *side)
{
	g_autoptr(GPtrArray) facts = flame_facts(side->profile, side->margin);
	g_ptr_array_add(facts, NULL);
	g_autofree char *joined = g_strjoinv(", ", (char **)facts->pdata);
	return g_strdup_printf("%s: %s", name, *joined ? joined : flame_title(side->profile));
}

static GPtrArray *page_facts(const Flame *flame)
{
	if (flame->side_count == 1)
		return flame_facts(flame->sides[0].profile, flame->sides[0].margin);
	GPtrArray *facts = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(facts, describe_side("before", &flame->sides[0]));
	g_ptr_array_add(facts, describe_side("after", &flame->sides[1]));
	return facts;
}

static json_object *describe_page(const Page *page, const Flame *flame)
{
	const Profile *first = page->sides[0].profile;
	json_object *about = json_object_new_object();
	json_set_text(about, "title", page->title);
	g_autoptr(GPtrArray) facts = page_facts(flame);
	set_texts(about, "facts", facts);
	set_texts(about, "warnings", page->warnings);
	if (page->side_count == 1)
		set_events(about, first->events, first->event_count);
	else
		set_events(about, &first->events[page->sides[0].event], 1);
	json_object *scales = json_set_array(about, "scales");
	bool estimated = false;
	for (size_t side = 0; side < page->side_count; side++) {
		json_object_array_add(scales, json_object_new_double(page->sides[side].scale));
		estimated |=
			flame->sides[side].margin || page->sides[side].profile->precision.estimated;
	}
	json_set(about, "estimated", json_object_new_boolean(estimated));
	return about;
}

static void set_verdicts(json_object *about, const Flame *flame, const HtmlVerdicts *verdicts)
{
	json_set_text(about, "verdict", verdicts->total);
	json_object *functions = json_object_object_get(about, "functions");
	json_object *self = json_set_array(functions, "selfVerdict");
	json_object *total = json_set_array(functions, "totalVerdict");
	for (guint i = 0; i < flame->labels->len; i++) {
		const char *name = ((const FlameLabel *)flame->labels->pdata[i])->name;
		json_object_array_add(self, json_text(g_hash_table_lookup(verdicts->self, name)));
		json_object_array_add(total,
				      json_text(i ? g_hash_table_lookup(verdicts->inclusive, name)
						  : verdicts->total));
	}
}

/* False, with nothing written, if the page would be too large. */
static bool try_page(const Page *page, uint32_t draws, FILE *out)
{
	g_auto(FlameSide) first =
		flame_side_make(page->sides[0].profile, page->sides[0].event, draws);
	g_auto(FlameSide) second = { 0 };
	if (page->side_count > 1)
		second = flame_side_make(page->sides[1].profile, page->sides[1].event, draws);
	const FlameSide sides[] = { first, second };
	g_autoptr(Flame) flame = flame_new(sides, page->side_count, 0, MOST_NODES);
	if (!flame)
		return false;
	g_autoptr(json_object) about = describe_page(page, flame);
	g_autoptr(GByteArray) columns = html_data_encode(flame, about);
	if (page->verdicts)
		set_verdicts(about, flame, page->verdicts);
	size_t size;
	const char *json = json_object_to_json_string_length(about, JSON_C_TO_STRING_PLAIN, &size);
	g_autofree char *packed_about = pack(json, size);
	g_autofree char *packed_columns = pack(columns->data, columns->len);
	bool fits = strlen(packed_about) + strlen(packed_columns) <= MOST_DATA_BYTES;
	if (fits)
		write_page(packed_about, packed_columns, out);
	return fits;
}

static bool write_within_limit(const Page *page, FILE *out, GError **error)
{
	uint64_t rows = 0;
	for (size_t side = 0; side < page->side_count; side++)
		rows += page->sides[side].profile->row_count;
	bool is_exact = page->sides[0].profile->detail.flags & DETAIL_EXACT;
	if ((rows <= MOST_ROWS || is_exact) && try_page(page, 0, out))
		return true;
	for (uint32_t draws = MIN(FIRST_DRAWS, rows / 2); draws && !is_exact; draws /= 2)
		if (try_page(page, draws, out))
			return true;
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE,
		    "the page would be larger than 5 MB\n%s fewer samples.",
		    is_exact ? "Leave out --exact, or select" : "Select");
	return false;
}

bool html_write(Profile *profile, FILE *out, GError **error)
{
	g_autoptr(GPtrArray) warnings = profile_notes(profile);
	Page page = { { { profile, NO_INDEX, 1 } }, 1, flame_title(profile), warnings, NULL };
	return write_within_limit(&page, out, error);
}

bool html_write_diff(HtmlSide before, HtmlSide after, const HtmlVerdicts *verdicts,
		     const GPtrArray *warnings, FILE *out, GError **error)
{
	const char *old = flame_title(before.profile), *new = flame_title(after.profile);
	g_autofree char *title =
		g_str_equal(old, new) ? g_strdup(new) : g_strdup_printf("%s → %s", old, new);
	Page page = { { before, after }, 2, title, warnings, verdicts };
	return write_within_limit(&page, out, error);
}
