/* tally view: serves profiles to a browser. */
#include "tools/cli/end_signals.h"
#include "tools/views/web/browser.h"
#include "tools/views/web/http_server.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const Command command = {
	.name = "tally view",
	.usage = "[OPTION...] [BEFORE AFTER]",
	.summary = "Explores a recording, the daemon's history or two sessions in the browser:\n"
		   "drag over a moment, and follow it to the lines of code.",
	.examples = "  tally view\n"
		    "  sudo tally view --daemon --since 03:10 --until 03:15\n"
		    "  tally view baseline/ change/\n"
		    "  tally view --from https://db:8443 --no-browser --port 8080\n",
	.takes_operands = true,
};

static bool parse_port(const char *typed, uint16_t *port, GError **error)
{
	guint64 number = 0;
	if (typed && !g_ascii_string_to_unsigned(typed, 10, 0, UINT16_MAX, &number, NULL)) {
		g_set_error(error, USAGE_ERROR, 0, "--port: '%s' is not a number from 0 to 65535",
			    typed);
		return false;
	}
	*port = number;
	return true;
}

static bool check_sessions(GStrv sessions, const SelectOptions *select, GError **error)
{
	const Location *location = &select->location;
	const char *mistake = NULL;
	if (*sessions && g_strv_length(sessions) != 2)
		mistake = "give two sessions to compare, or one with -d DIR";
	else if (*sessions && (location->path || location->server.url || select->daemon))
		mistake = "BEFORE and AFTER do not go with -d, --daemon or --from";
	if (mistake)
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
	return !mistake;
}

static void invite(const HttpServer *server, bool opens_browser, const Invoker *invoker)
{
	g_autofree char *address = http_server_address(server);
	puts(address);
	fflush(stdout);
	g_autoptr(GError) failure = NULL;
	if (opens_browser && !browser_open(address, invoker, &failure))
		command_note(&command, "cannot start a browser: %s", failure->message);
	g_autofree char *tunnel = browser_tunnel_command(http_server_port(server), invoker);
	if (tunnel)
		command_note(&command, "to open that on another machine, first run there:\n  %s",
			     tunnel);
	command_note(&command, "serving until Ctrl-C");
}

static bool serve(Site *site, uint16_t port, bool opens_browser, const Invoker *invoker,
		  GError **error)
{
	int signals = end_signals_take();
	if (signals < 0) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot wait for signals: %s",
			    g_strerror(errno));
		return false;
	}
	/*
	 * Any user can read the token in a browser's command line, so if we start a browser, the
	 * server must also check who connects.
	 */
	HttpOptions options = { port, opens_browser, invoker ? invoker->uid : geteuid() };
	g_autoptr(HttpServer) server = http_server_start(site, options, error);
	if (server) {
		invite(server, opens_browser, invoker);
		http_server_run(server, signals);
	}
	close(signals);
	return server;
}

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autoptr(Invoker) invoker = NULL;
	g_auto(SourcePaths) paths = { 0 };
	g_auto(GStrv) sessions = NULL;
	g_autofree char *typed_port = NULL;
	int no_browser = 0;
	struct poptOption source_table[SOURCE_OPTION_TABLE_SIZE];
	source_paths_table(&paths, source_table);
	struct poptOption select_row = select_options_row(select, FROM_ANYWHERE);
	const struct poptOption options[] = {
		{ "port", 0, POPT_ARG_STRING, &typed_port, 0,
		  "listen on this port of 127.0.0.1 (default: any that is free)", "N" },
		{ "no-browser", 0, POPT_ARG_NONE, &no_browser, 0, "only print the address", NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, source_table, 0, "Finding source:", NULL },
		select_row,
		POPT_TABLEEND,
	};
	uint16_t port;
	if (!command_parse(&command, argc, argv, options, &sessions, error) ||
	    !parse_port(typed_port, &port, error) || !source_paths_check(&paths, error) ||
	    !select_options_parse(select, error) || !check_sessions(sessions, select, error) ||
	    !invoker_find(&invoker, error))
		return false;
	paths.reader = invoker;
	g_autoptr(Site) site = site_open(&command, select, select_row, sessions, &paths, error);
	return site && serve(site, port, !no_browser && browser_is_at_hand(), invoker, error);
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(argc, argv, &error);
	return command_finish(&command, error);
}
