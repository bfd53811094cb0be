/* The flags that say how to reach a server, for tally push and for readers. */
#pragma once

#include "tools/query/server_options.h"

#include <glib.h>
#include <popt.h>
#include <stdbool.h>

#define DEFAULT_DATABASE "tally"

typedef struct {
	ServerOptions *server;
	char *credentials_file;
	struct poptOption table[6];
} ServerFlags;

void server_flags_clear(ServerFlags *flags);

/* A row for a command's popt table, which fills in `server`. `url_flag` is "to" or "from". */
struct poptOption server_flags_row(ServerFlags *flags, ServerOptions *server, const char *url_flag);
/* Whether any of them was given. */
bool server_flags_are_used(const ServerFlags *flags);
/* Call after command_parse(). It checks the flags, and finds the user and the password. */
bool server_flags_parse(ServerFlags *flags, GError **error);
