#include "tools/views/web/browser.h"

#include "tools/cli/end_signals.h"

#include <stdlib.h>
#include <unistd.h>

/* The words of $SSH_CONNECTION. */
enum {
	SSH_SERVER_ADDRESS = 2,
	SSH_SERVER_PORT,
	SSH_WORD_COUNT
};

static bool is_set(const char *variable)
{
	return *(g_getenv(variable) ?: "");
}

static bool is_at_desktop(void)
{
	return !is_set("SSH_CONNECTION") && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"));
}

bool browser_is_at_hand(void)
{
	return is_set("BROWSER") || is_at_desktop();
}

/* $BROWSER is commands with colons between, in which %s may stand for the address. */
static GStrv browser_command(const char *address, GError **error)
{
	const char *list = is_set("BROWSER") ? g_getenv("BROWSER") : "xdg-open";
	g_autoptr(GString) line = g_string_new_len(list, (gssize)strcspn(list, ":"));
	if (!g_string_replace(line, "%s", address, 0))
		g_string_append_printf(line, " %s", address);
	GStrv words = NULL;
	g_shell_parse_argv(line->str, NULL, &words, error);
	return words;
}

/* The invoker's environment, with the variables restored that sudo set for root or took away. */
static GStrv environment_of(const Invoker *invoker)
{
	GStrv environment = g_get_environ();
	if (!invoker)
		return environment;
	g_autofree char *runtime = g_strdup_printf("/run/user/%u", invoker->uid);
	const char *const values[][2] = { { "HOME", invoker->home },
					  { "USER", invoker->name },
					  { "LOGNAME", invoker->name },
					  { "XDG_RUNTIME_DIR", runtime } };
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		environment = values[i][1] ? g_environ_setenv(environment, values[i][0],
							      values[i][1], TRUE)
					   : g_environ_unsetenv(environment, values[i][0]);
	return environment;
}

/* The browser gets a session of its own, so that the Ctrl-C that ends us leaves it open. */
static void prepare_child(void *invoker)
{
	end_signals_release();
	setsid();
	if (!invoker_become(invoker))
		_exit(EXIT_FAILURE);
}

bool browser_open(const char *address, const Invoker *invoker, GError **error)
{
	g_auto(GStrv) words = browser_command(address, error);
	g_auto(GStrv) environment = environment_of(invoker);
	return words && g_spawn_async(NULL, words, environment,
				      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
					      G_SPAWN_STDERR_TO_DEV_NULL,
				      prepare_child, (void *)invoker, NULL, error);
}

char *browser_tunnel_command(uint16_t port, const Invoker *invoker)
{
	if (is_at_desktop())
		return NULL;
	g_auto(GStrv) ssh = g_strsplit(g_getenv("SSH_CONNECTION") ?: "", " ", -1);
	bool is_known = g_strv_length(ssh) == SSH_WORD_COUNT;
	GString *command = g_string_new(NULL);
	g_string_printf(command, "ssh -L %u:127.0.0.1:%u -N", port, port);
	if (is_known && !g_str_equal(ssh[SSH_SERVER_PORT], "22"))
		g_string_append_printf(command, " -p %s", ssh[SSH_SERVER_PORT]);
	g_string_append_printf(command, " %s@%s",
			       invoker && invoker->name ? invoker->name : g_get_user_name(),
			       is_known ? ssh[SSH_SERVER_ADDRESS] : g_get_host_name());
	return g_string_free(command, FALSE);
}
