/* Serves a site on the loopback address, to those who have its token. */
#pragma once

#include "tools/views/web/site.h"

typedef struct HttpServer HttpServer;

typedef struct {
	uint16_t port; /* 0 for any that is free */
	/* Whether only `user` and root may connect, even with the token. */
	bool is_private;
	uid_t user;
} HttpOptions;

/* The server answers on threads of its own. The site must outlive it. */
HttpServer *http_server_start(Site *site, HttpOptions options, GError **error);
/* Cancels what is being answered. */
void http_server_stop(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_stop)

uint16_t http_server_port(const HttpServer *server);
/* The page's URL, with the token. The caller frees it. */
char *http_server_address(const HttpServer *server);

/* Cuts off slow clients until `stop_fd` can be read. */
void http_server_run(HttpServer *server, int stop_fd);
