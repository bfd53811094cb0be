/* How to reach a ClickHouse server. */
#pragma once

typedef struct {
	char *url;
	char *database;
	char *cluster; /* NULL for whatever the tables were created for */
	char *ca_file;
	char *user, *password; /* NULL for the server's default user */
} ServerOptions;

ServerOptions server_options_copy(const ServerOptions *server);
void server_options_clear(ServerOptions *server);
