#include "tools/select/server_flags.h"

#include "tools/cli/command.h"

#include <string.h>

void server_flags_clear(ServerFlags *flags)
{
	g_free(flags->credentials_file);
}

struct poptOption server_flags_row(ServerFlags *flags, ServerOptions *server, const char *url_flag)
{
	flags->server = server;
	const struct poptOption table[G_N_ELEMENTS(flags->table)] = {
		{ url_flag, 0, POPT_ARG_STRING, &server->url, 0,
		  "ClickHouse's HTTP interface, such as https://db:8443", "URL" },
		{ "database", 0, POPT_ARG_STRING, &server->database, 0,
		  "where the tables are (default: " DEFAULT_DATABASE ")", "NAME" },
		{ "cluster", 0, POPT_ARG_STRING, &server->cluster, 0,
		  "the tables are spread over this cluster", "NAME" },
		{ "credentials", 0, POPT_ARG_STRING, &flags->credentials_file, 0,
		  "a file with USER:PASSWORD (default: $CLICKHOUSE_USER and $CLICKHOUSE_PASSWORD)",
		  "FILE" },
		{ "ca-file", 0, POPT_ARG_STRING, &server->ca_file, 0,
		  "verify the server with these certificates, not the system's", "FILE" },
		POPT_TABLEEND,
	};
	memcpy(flags->table, table, sizeof table);
	return (struct poptOption){ .argInfo = POPT_ARG_INCLUDE_TABLE,
				    .arg = flags->table,
				    .descrip = "The server:" };
}

/* No message repeats the URL, in case it holds a password. */
static bool check_url(char *url, const char *option, GError **error)
{
	const char *problem = NULL;
	if (!url)
		problem = "is needed, with the server's address";
	else if (strpbrk(g_strstrip(url), "@?#"))
		problem = "takes no user, password or parameters, which other users could see\n"
			  "Use --credentials FILE, or CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.";
	else if (g_ascii_strncasecmp(url, "http://", 7) && g_ascii_strncasecmp(url, "https://", 8))
		problem = "must start with http:// or https://, as in http://localhost:8123";
	if (problem)
		g_set_error(error, USAGE_ERROR, 0, "--%s URL %s", option, problem);
	return !problem;
}

/* Allows only names that need no escapes, in SQL or in a URL. */
static bool check_name(const char *name, const char *option, GError **error)
{
	const char *plain = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-";
	if (!name || (*name && !name[strspn(name, plain)]))
		return true;
	g_set_error(error, USAGE_ERROR, 0, "%s: '%s' is not made of letters, digits, _ and -",
		    option, name);
	return false;
}

static bool read_credentials(const ServerFlags *flags, GError **error)
{
	ServerOptions *server = flags->server;
	g_autofree char *text = NULL;
	if (!g_file_get_contents(flags->credentials_file, &text, NULL, error))
		return false;
	const char *byte_order_mark = "\xef\xbb\xbf";
	char *line = text + (g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
	char *colon = strchr(g_strstrip(line), ':');
	if (!colon || colon == line || strpbrk(line, "\r\n")) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "%s must hold one line, USER:PASSWORD", flags->credentials_file);
		return false;
	}
	server->user = g_strchomp(g_strndup(line, colon - line));
	server->password = g_strchug(g_strdup(colon + 1));
	return true;
}

bool server_flags_are_used(const ServerFlags *flags)
{
	const ServerOptions *server = flags->server;
	return server->url || server->database || server->cluster || server->ca_file ||
	       flags->credentials_file;
}

bool server_flags_parse(ServerFlags *flags, GError **error)
{
	ServerOptions *server = flags->server;
	if (!server->database)
		server->database = g_strdup(DEFAULT_DATABASE);
	if (!check_url(server->url, flags->table[0].longName, error) ||
	    !check_name(server->database, "--database", error) ||
	    !check_name(server->cluster, "--cluster", error))
		return false;
	if (flags->credentials_file)
		return read_credentials(flags, error);
	server->user = g_strdup(g_getenv("CLICKHOUSE_USER"));
	server->password = g_strdup(g_getenv("CLICKHOUSE_PASSWORD"));
	if (server->password && !server->user)
		server->user = g_strdup("default");
	return true;
}
