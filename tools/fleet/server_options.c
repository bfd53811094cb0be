#include "tools/fleet/server_options.h"

#include "tools/cli/command.h"
#include "tools/fleet/sql.h"

#include <string.h>

void server_options_clear(ServerOptions *options)
{
	g_free(options->url);
	g_free(options->database);
	g_free(options->cluster);
	g_free(options->ca_file);
	g_free(options->credentials_file);
	g_free(options->user);
	g_free(options->password);
}

struct poptOption server_options_table(ServerOptions *options, const char *url_option)
{
	const struct poptOption table[G_N_ELEMENTS(options->table)] = {
		{ url_option, 0, POPT_ARG_STRING, &options->url, 0,
		  "ClickHouse's HTTP interface, such as https://db:8443", "URL" },
		{ "database", 0, POPT_ARG_STRING, &options->database, 0,
		  "where the tables are (default: tally)", "NAME" },
		{ "cluster", 0, POPT_ARG_STRING, &options->cluster, 0,
		  "the tables are spread over this cluster", "NAME" },
		{ "credentials", 0, POPT_ARG_STRING, &options->credentials_file, 0,
		  "a file with USER:PASSWORD (default: $CLICKHOUSE_USER and $CLICKHOUSE_PASSWORD)",
		  "FILE" },
		{ "ca-file", 0, POPT_ARG_STRING, &options->ca_file, 0,
		  "verify the server with these certificates, not the system's", "FILE" },
		POPT_TABLEEND,
	};
	memcpy(options->table, table, sizeof table);
	return (struct poptOption){ .argInfo = POPT_ARG_INCLUDE_TABLE,
				    .arg = options->table,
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

static bool check_name(const char *name, const char *option, GError **error)
{
	if (!name || sql_is_plain_name(name))
		return true;
	g_set_error(error, USAGE_ERROR, 0, "%s: '%s' is not made of letters, digits, _ and -",
		    option, name);
	return false;
}

static bool read_credentials(ServerOptions *options, GError **error)
{
	g_autofree char *text = NULL;
	if (!g_file_get_contents(options->credentials_file, &text, NULL, error))
		return false;
	const char *byte_order_mark = "\xef\xbb\xbf";
	char *line = text + (g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
	char *colon = strchr(g_strstrip(line), ':');
	if (!colon || colon == line || strpbrk(line, "\r\n")) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "%s must hold one line, USER:PASSWORD", options->credentials_file);
		return false;
	}
	options->user = g_strchomp(g_strndup(line, colon - line));
	options->password = g_strchug(g_strdup(colon + 1));
	return true;
}

bool server_options_parse(ServerOptions *options, GError **error)
{
	if (!options->database)
		options->database = g_strdup("tally");
	if (!check_url(options->url, options->table[0].longName, error) ||
	    !check_name(options->database, "--database", error) ||
	    !check_name(options->cluster, "--cluster", error))
		return false;
	if (options->credentials_file)
		return read_credentials(options, error);
	options->user = g_strdup(g_getenv("CLICKHOUSE_USER"));
	options->password = g_strdup(g_getenv("CLICKHOUSE_PASSWORD"));
	if (options->password && !options->user)
		options->user = g_strdup("default");
	return true;
}
