#include "tools/select/key_flag.h"

#include "tools/cli/command.h"

static void append_key(Keys *keys, Key key)
{
	if (key == KEY_LINE)
		append_key(keys, KEY_FILE);
	if (keys_find(keys, key) < 0)
		keys->keys[keys->count++] = key;
}

static bool reject_key(const char *word, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (Key key = 0; key < KEY_COUNT; key++)
		g_string_append_printf(names, "%s%s", key ? ", " : "", key_name(key));
	g_set_error(error, USAGE_ERROR, 0, "--by: '%s' is not a key\nThe keys are %s.", word,
		    names->str);
	return false;
}

bool keys_parse(const char *typed, Keys *keys, GError **error)
{
	*keys = (Keys){ 0 };
	g_auto(GStrv) words = g_strsplit_set(typed ? typed : "image,symbol", ", \t\r\n", -1);
	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		g_autofree char *name = g_strdelimit(g_ascii_strdown(*word, -1), "-", '_');
		Key key = 0;
		while (key < KEY_COUNT && !g_str_equal(name, key_name(key)))
			key++;
		if (key == KEY_COUNT)
			return reject_key(*word, error);
		append_key(keys, key);
	}
	if (keys_find(keys, KEY_ADDRESS) >= 0)
		append_key(keys, KEY_SYMBOL);
	return keys->count || reject_key(typed, error);
}
