#include "daemon/service/config.h"
#include "tests/unit.h"

static Settings *settings_from(const char *text, GError **error)
{
	Settings *settings = settings_new(FOR_DAEMON);
	config_apply(settings, "conf", text, strlen(text), error);
	return settings;
}

TEST(a_key_file_is_read_however_it_was_saved)
{
	const char *texts[] = {
		"[tallyd]\nmax-size = 2G\noff-cpu = yes\ncgroup = /a b\ncgroup = /c#d\n",
		"\xef\xbb\xbf# mine\r\n\r\n MAX_SIZE=2g # two\r\noff-cpu\r\ncgroup = '/a b'\r\ncgroup=/c#d",
		"[ Daemon ]\r--max-size\t= \"2 GiB\"\roff-cpu\u00a0=\u00a0ON\r; note\rcgroup=/a b \rcgroup=\"/c#d\" # e\r",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Settings) settings = settings_from(texts[i], &error);
		ck_assert_no_error(error);
		ck_assert_uint_eq(settings->max_size, UINT64_C(2) << 30);
		ck_assert(settings->off_cpu);
		ck_assert_uint_eq(settings->cgroups->len, 2);
		ck_assert_str_eq(settings->cgroups->pdata[0], "/a b");
		ck_assert_str_eq(settings->cgroups->pdata[1], "/c#d");
	}
}
END_TEST

TEST(a_mistake_is_told_with_its_line)
{
	const char *cases[][2] = {
		{ "\n\nmax-size = lots", "conf:3: max-size: 'lots' is not a size" },
		{ "frequency = 9\ncolour = red", "conf:2: colour: there is no such setting" },
		{ "max-age 7d", "conf:1: expected NAME = VALUE" },
		{ "max-age =", "conf:1: max-age: '' is not a duration" },
		{ "cgroup = \"/a", "conf:1: the quotes do not" },
		{ "[other]", "conf:1: the only section is [tallyd]" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		settings_free(settings_from(cases[i][0], &error));
		ck_assert_msg(error && g_str_has_prefix(error->message, cases[i][1]), "%s gave %s",
			      cases[i][0], error ? error->message : "no error");
	}
}
END_TEST
