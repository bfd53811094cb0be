#include "tools/cli/json.h"

#include "tools/cli/printable.h"

#include <math.h>

enum {
	SCHEMA = 1
};

json_object *json_document_new(void)
{
	json_object *document = json_object_new_object();
	json_set_count(document, "schema", SCHEMA);
	return document;
}

void json_document_print(json_object *document, FILE *out)
{
	int flags =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	fprintf(out, "%s\n", json_object_to_json_string_ext(document, flags));
}

json_object *json_text(const char *bytes)
{
	if (!bytes)
		return NULL;
	g_autofree char *text = text_as_utf8(bytes);
	return json_object_new_string(text);
}

void json_set(json_object *object, const char *key, json_object *value)
{
	json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT);
}

void json_set_text(json_object *object, const char *key, const char *bytes)
{
	json_set(object, key, json_text(bytes));
}

void json_set_count(json_object *object, const char *key, uint64_t count)
{
	json_set(object, key, json_object_new_uint64(count));
}

void json_set_known_count(json_object *object, const char *key, uint64_t count)
{
	json_set(object, key, count ? json_object_new_uint64(count) : NULL);
}

void json_set_real(json_object *object, const char *key, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];
	g_ascii_formatd(text, sizeof text, "%.15g", number);
	json_set(object, key, isfinite(number) ? json_object_new_double_s(number, text) : NULL);
}

json_object *json_set_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();
	json_set(object, key, array);
	return array;
}
