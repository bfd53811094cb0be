/* The first line is a Host header, and each other one a parameter of tally view: NAME=VALUE. */
#include "tests/fuzz/fuzz.h"
#include "tools/views/web/flags.h"
#include "tools/views/web/request.h"

enum {
	PORT = 8080
};

static void add_line(HttpRequest *request, const char *line, size_t size)
{
	g_autofree char *name = fuzz_text((const uint8_t *)line, size);
	char *sign = memchr(name, '=', size);
	if (!sign) {
		http_request_add_parameter(request, name, size, NULL, 0);
		return;
	}
	*sign = '\0';
	http_request_add_parameter(request, name, sign - name, sign + 1, name + size - sign - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autofree char *host = g_strndup(text, strcspn(text, "\n"));
	g_auto(HttpRequest) request = http_request_make("GET", "/", host, false);
	for (const char *at = text + strlen(host), *end = text + size; at < end;) {
		const char *line = at + 1;
		at = memchr(line, '\n', end - line) ?: end;
		add_line(&request, line, at - line);
	}
	g_autoptr(GError) error = NULL;
	if (!http_request_check(&request, PORT, "secret", &error))
		return 0;
	g_assert_cmpstr(request.token, ==, "secret");
	g_autoptr(GPtrArray) flags = flags_new();
	flags_inherit(flags, request.flags);
	for (guint i = 0; i < flags->len; i++) {
		const char *word = flags->pdata[i];
		g_assert_true(g_str_has_prefix(word, "--") && g_ascii_islower(word[2]));
		g_assert_false(g_str_has_prefix(word, "--session-dir"));
	}
	return 0;
}
