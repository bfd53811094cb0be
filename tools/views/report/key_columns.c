#include "tools/views/report/key_columns.h"

#include "tools/profile/frame_function.h"

#include <inttypes.h>

struct KeyColumns {
	TextTable *table;
	Keys keys;
	GHashTable *path_of_name; /* NULL for a name that several paths end in */
	GHashTable *kernel_paths;
};

static bool is_shown(const Keys *keys, Key key)
{
	return (key != KEY_FILE || keys_find(keys, KEY_LINE) < 0) &&
	       (key != KEY_DEFINITION || keys_find(keys, KEY_SYMBOL) < 0);
}

static Cut cut_of(Key key)
{
	switch (key) {
	case KEY_SYMBOL:
	case KEY_WAKER_SYMBOL:
		return CUT_SYMBOL;
	case KEY_LINE:
	case KEY_FILE:
	case KEY_DEFINITION:
		return CUT_START;
	case KEY_CGROUP:
		return CUT_CGROUP;
	case KEY_SERVICE: /* replicas and instances differ at the end */
		return CUT_MIDDLE;
	default:
		return key_is_number(key) ? CUT_NEVER : CUT_END;
	}
}

KeyColumns *key_columns_new(TextTable *table, const Keys *keys)
{
	KeyColumns *columns = g_new(KeyColumns, 1);
	*columns = (KeyColumns){ table, *keys, g_hash_table_new(g_str_hash, g_str_equal),
				 g_hash_table_new(g_str_hash, g_str_equal) };
	for (const Key *key = keys->keys; key < keys->keys + keys->count; key++)
		if (is_shown(keys, *key))
			text_table_column(table, (TextColumn){ .heading = key_name(*key),
							       .right = cut_of(*key) == CUT_NEVER,
							       .cut = cut_of(*key) });
	return columns;
}

void key_columns_free(KeyColumns *columns)
{
	g_hash_table_unref(columns->path_of_name);
	g_hash_table_unref(columns->kernel_paths);
	g_free(columns);
}

void key_columns_add_images(KeyColumns *columns, const Profile *profile)
{
	for (uint32_t i = 0; i < profile->image_count; i++) {
		const ProfileImage *image = &profile->images[i];
		void *known;
		bool clashes = g_hash_table_lookup_extended(columns->path_of_name, image->name,
							    NULL, &known) &&
			       g_strcmp0(known, image->info.path) != 0;
		g_hash_table_insert(columns->path_of_name, (char *)image->name,
				    clashes ? NULL : (char *)image->info.path);
		if (image_is_kernel(&image->info))
			g_hash_table_add(columns->kernel_paths, (char *)image->info.path);
	}
}

static bool is_known(Key key, KeyValue value)
{
	return key_is_number(key) ? value.number != UNKNOWN_NUMBER : value.text != NULL;
}

char *key_value_text(Key key, KeyValue value)
{
	if (!is_known(key, value))
		return g_strdup(key == KEY_WAIT ? "running" : "-");
	if (!key_is_number(key))
		return g_strdup(value.text);
	return g_strdup_printf(key == KEY_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, value.number);
}

static char *cell_text(const KeyColumns *columns, size_t index, const KeyValue *values)
{
	Key key = columns->keys.keys[index];
	KeyValue value = values[index];
	if (key == KEY_IMAGE && value.text &&
	    g_hash_table_lookup(columns->path_of_name, path_last_part(value.text)))
		return g_strdup(path_last_part(value.text));
	int definition = keys_find(&columns->keys, KEY_DEFINITION);
	if (key == KEY_SYMBOL && definition >= 0 && values[definition].text)
		return defined_name(value.text, values[definition].text, 0);
	if (key != KEY_LINE)
		return key_value_text(key, value);
	const char *file = values[keys_find(&columns->keys, KEY_FILE)].text;
	if (file && is_known(key, value))
		return g_strdup_printf("%s:%" PRIu64, file, value.number);
	return g_strdup(file ? file : "[no line info]");
}

void key_columns_add_cells(KeyColumns *columns, const KeyValue *values)
{
	const Keys *keys = &columns->keys;
	int image = keys_find(keys, KEY_IMAGE);
	bool in_kernel = image >= 0 && values[image].text &&
			 g_hash_table_contains(columns->kernel_paths, values[image].text);
	for (size_t i = 0; i < keys->count; i++) {
		Key key = keys->keys[i];
		Style style = key == KEY_IMAGE && keys_find(keys, KEY_SYMBOL) >= 0 ? STYLE_DIM
			      : key_is_code(key) && in_kernel			   ? STYLE_CYAN
										   : STYLE_PLAIN;
		if (is_shown(keys, key))
			text_table_take(columns->table, style, cell_text(columns, i, values));
	}
}

void keys_set_fields(json_object *row, const Keys *keys, const KeyValue *values)
{
	for (size_t i = 0; i < keys->count; i++) {
		Key key = keys->keys[i];
		if (!values || !is_known(key, values[i])) {
			json_set(row, key_name(key), NULL);
		} else if (key_is_number(key) && key != KEY_ADDRESS) {
			json_set_count(row, key_name(key), values[i].number);
		} else {
			g_autofree char *text = key_value_text(key, values[i]);
			json_set_text(row, key_name(key), text);
		}
	}
}

GStrv keys_field_names(const Keys *keys, const char *const *rest)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	g_strv_builder_add(names, "event");
	for (size_t i = 0; i < keys->count; i++)
		g_strv_builder_add(names, key_name(keys->keys[i]));
	g_strv_builder_addv(names, (const char **)rest);
	return g_strv_builder_end(names);
}
