#include "tools/query/server_options.h"

#include <glib.h>

ServerOptions server_options_copy(const ServerOptions *server)
{
	return (ServerOptions){ g_strdup(server->url),	   g_strdup(server->database),
				g_strdup(server->cluster), g_strdup(server->ca_file),
				g_strdup(server->user),	   g_strdup(server->password) };
}

void server_options_clear(ServerOptions *server)
{
	g_free(server->url);
	g_free(server->database);
	g_free(server->cluster);
	g_free(server->ca_file);
	g_free(server->user);
	g_free(server->password);
}
