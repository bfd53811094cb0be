/* How to reach the server: the options that tally push and tally fleet share. */
#pragma once

#include <glib.h>
#include <popt.h>
#include <stdbool.h>

typedef struct {
	char *url;
	char *database;
	char *cluster; /* NULL for whatever the tables were created for */
	char *ca_file;
	char *credentials_file;
	char *user, *password; /* NULL for the server's default user */

	struct poptOption table[6];
} ServerOptions;

void server_options_clear(ServerOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServerOptions, server_options_clear)

/* A row for a command's popt table. `url_option` is "to" or "from". */
struct poptOption server_options_table(ServerOptions *options, const char *url_option);

/* Call after command_parse(). It checks the options, and finds the user and the password. */
bool server_options_parse(ServerOptions *options, GError **error);
