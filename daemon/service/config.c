#include "daemon/service/config.h"

#include "libsample/store/error.h"
#include "libsample/store/format/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
	MAX_CONFIG_SIZE = 65536
};

static bool refuse(GError **error, const char *why)
{
	g_set_error_literal(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE, why);
	return false;
}

/* Text that was pasted from a web page may have no-break spaces around it too. */
static char *strip(char *text)
{
	while (g_str_has_prefix(g_strchug(text), NO_BREAK_SPACE))
		text[0] = text[1] = ' ';
	while (g_str_has_suffix(g_strchomp(text), NO_BREAK_SPACE))
		text[strlen(text) - strlen(NO_BREAK_SPACE)] = 0;
	return text;
}

/* Without its quotes, or else without a comment after it. NULL if a quote is left open. */
static char *plain_value(char *value)
{
	strip(value);
	if (*value == '"' || *value == '\'') {
		char *end = strchr(value + 1, *value);
		const char *rest = end ? g_strchug(end + 1) : NULL;
		if (!rest || (*rest && *rest != '#'))
			return NULL;
		*end = 0;
		return value + 1;
	}
	char *end = value;
	while (*end && !(*end == '#' && (end == value || g_ascii_isspace(end[-1]))))
		end++;
	*end = 0;
	return strip(value);
}

static bool apply_section(char *line, GError **error)
{
	char *end = strchr(line, ']');
	if (end)
		*end = 0;
	const char *name = g_strstrip(line + 1);
	bool known = !g_ascii_strcasecmp(name, "tallyd") || !g_ascii_strcasecmp(name, "tally") ||
		     !g_ascii_strcasecmp(name, "daemon");
	return (end && known) || refuse(error, "the only section is [tallyd]");
}

static bool apply_line(Settings *settings, char *line, GError **error)
{
	strip(line);
	if (!*line || *line == '#' || *line == ';')
		return true;
	if (*line == '[')
		return apply_section(line, error);

	char *value = strchr(line, '=');
	if (value) {
		*value = 0;
		value = plain_value(value + 1);
		if (!value)
			return refuse(error, "the quotes do not enclose the value");
	}
	char *name = g_strdelimit(strip(line + strspn(line, "-")), "_", '-');
	if (!*name || strpbrk(name, " \t:"))
		return refuse(error, "expected NAME = VALUE, such as max-size = 2G");
	if (settings_set(settings, name, value, error))
		return true;
	g_prefix_error(error, "%s: ", name);
	return false;
}

bool config_apply(Settings *settings, const char *name, const char *text, size_t size,
		  GError **error)
{
	if (size > MAX_CONFIG_SIZE || memchr(text, 0, size)) {
		g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE, "%s %s", name,
			    size > MAX_CONFIG_SIZE ? "is larger than 64 KiB"
						   : "is not text in UTF-8");
		return false;
	}
	g_autofree char *copy = g_strndup(text, size);
	char *rest = copy + (g_str_has_prefix(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
	for (int number = 1; rest; number++) {
		if (!apply_line(settings, strsep(&rest, line_end), error)) {
			g_prefix_error(error, "%s:%d: ", name, number);
			return false;
		}
	}
	return true;
}

static bool apply_file(Settings *settings, const char *path, bool optional, GError **error)
{
	Source file = { .fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
			.size = MAX_CONFIG_SIZE + 1,
			.name = path };
	if (file.fd < 0)
		return (optional && errno == ENOENT) || store_fail(error, "read", path);
	g_autoptr(GBytes) text = source_read(&file, 0, file.size, error);
	close(file.fd);
	return text && config_apply(settings, path, g_bytes_get_data(text, NULL) ?: "",
				    g_bytes_get_size(text), error);
}

Settings *config_load(const char *path, const SettingFlags *flags, GError **error)
{
	g_autoptr(Settings) settings = settings_new(FOR_DAEMON);
	if (!apply_file(settings, path ?: DEFAULT_CONFIG, !path, error) ||
	    !setting_flags_apply(flags, settings, error))
		return NULL;
	return g_steal_pointer(&settings);
}
